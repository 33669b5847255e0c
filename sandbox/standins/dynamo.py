"""Dynamo's frontend and vLLM worker.

A worker only loads the model and announces itself. The frontend makes the tokens, under its workers' faults.
"""

import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from .models import fetch_from_hub, is_complete
from .start import exit_on_sigterm, start_workload
from .surroundings import EXCHANGE, Faults, own_faults, own_node, read_text, write_text

FRONTEND_PORT = 8000
SYSTEM_PORT = 9090
ROUTER_MODES = ["round-robin", "random", "kv", "direct"]
ROUTER_MODES_SINCE_1_2 = ["power-of-two", "least-loaded", "device-aware-weighted"]


def _option(name: str) -> str | None:
    words = [part for word in sys.argv for part in word.split("=", 1)]
    return words[words.index(name) + 1] if name in words else None


def _announcement_prefix() -> str:
    return f"{os.environ['DYN_NAMESPACE']}@"


def _workers() -> list[list[str]]:
    """The node and the model of each worker of this graph."""
    names = (name for name in os.listdir(EXCHANGE) if name.startswith(_announcement_prefix()))
    return [text.split(" ", 1) for name in names if (text := read_text(f"{EXCHANGE}/{name}"))]


def _answer_probes(port: int, until: Callable[[], object], check_every: float | None) -> None:
    with socket.create_server(("", port)) as listener:
        listener.settimeout(check_every)
        while not until():
            with suppress(OSError), listener.accept()[0] as client:
                client.settimeout(2)
                healthy = client.recv(1 << 16).startswith((b"GET /live", b"GET /health"))
                status, body = ("200 OK", "{}") if healthy else ("404 Not Found", '{"message":"Model not found"}')
                client.sendall(
                    f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}".encode()
                )


def worker() -> None:
    start_workload()
    model = _option("--model") or sys.exit("dynamo.vllm: error: --model is required")
    if not is_complete(model):
        fetch_from_hub(model)
    announcement = f"{EXCHANGE}/{_announcement_prefix()}{socket.gethostname()}"
    write_text(announcement, f"{own_node()['name']} {_option('--served-model-name') or model}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    print(f"worker for {model} is ready")
    try:
        _answer_probes(SYSTEM_PORT, lambda: False, None)
    finally:
        os.remove(announcement)


def frontend() -> None:
    from .serving import serve_model  # A worker has no need of asyncio.

    exit_on_sigterm()
    mode = _option("--router-mode") or os.environ.get("DYN_ROUTER_MODE", ROUTER_MODES[0])
    modes = ROUTER_MODES + ([] if os.environ["DYNAMO_VERSION"].startswith("1.0.") else ROUTER_MODES_SINCE_1_2)
    if mode not in modes:
        sys.exit(f"dynamo.frontend: error: argument --router-mode: invalid choice: {mode!r} (choose from {modes})")
    print(f"router mode {mode}; waiting for workers")
    _answer_probes(FRONTEND_PORT, _workers, 0.1)

    def faults_of_workers() -> Faults:
        worst: Faults = {}
        for node in {node for node, _ in _workers()}:
            worst |= {name: max(value, worst.get(name, value)) for name, value in own_faults(node).items()}
        return worst

    serve_model(FRONTEND_PORT, _workers()[0][1], faults_of_workers)
