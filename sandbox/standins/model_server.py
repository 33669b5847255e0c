"""An OpenAI-compatible chat server with known timing and no model. Standard library only.

Faults, as a JSON object in the file given by --faults:
    slowdown             a factor on every delay
    fail_share           the share of completions answered with HTTP 500
    cut_share            the share of streams that end half-way, with no finish reason
    stall                streams send their first token and then nothing
    exit_after_requests  the process dies when it has been asked for this many completions
"""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import re
import signal
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any, cast

Faults = Callable[[], "dict[str, Any]"]

HEALTH_PATHS = ("/v1/health/live", "/v1/health/ready", "/live", "/health")
DEFAULT_OUTPUT_TOKENS = 16
TEMPLATE_TOKENS = 8
FAULT_REFRESH_S = 0.5
# Tokens between the first and the last go out in batches, or a test machine would do little else.
BATCH_S = 0.05
STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
END_OF_BODY = b"0\r\n\r\n"
CONTENT_LENGTH = re.compile(rb"\r\ncontent-length:\s*(\d+)", re.IGNORECASE)


def chunk(payload: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(payload), payload)


class Model:
    """What all connections share: the timing, the faults and the count of completions."""

    def __init__(self, name: str, ttft_ms: float, itl_ms: float, read_faults: Faults) -> None:
        self.name = name
        self.ttft_s = ttft_ms / 1000
        self.itl_s = itl_ms / 1000
        self.completions = 0
        self._read_faults = read_faults
        self._faults: dict[str, Any] = {}
        self._faults_expire = 0.0
        self.role = self.delta({"role": "assistant", "content": ""})
        self.token = self.delta({"content": " word"})
        self.finish = self.delta({}, "length")

    def event(self, **fields: Any) -> bytes:
        body = {"id": "chatcmpl-standin", "object": "chat.completion.chunk", "model": self.name, **fields}
        return chunk(b"data: %s\n\n" % json.dumps(body, separators=(",", ":")).encode())

    def delta(self, delta: dict[str, str], finish_reason: str | None = None) -> bytes:
        return self.event(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def faults(self) -> dict[str, Any]:
        if time.monotonic() >= self._faults_expire:
            self._faults = self._read_faults()
            self._faults_expire = time.monotonic() + FAULT_REFRESH_S
        return self._faults

    def strikes(self, share: float) -> bool:
        """Whether the newest completion is one of the share, spread evenly so that tests are repeatable."""
        return int(self.completions * share) > int((self.completions - 1) * share)


class Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, model: Model) -> None:
        self.model = model
        self.buffer = b""
        self.close_after_reply = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast("asyncio.Transport", transport)

    def data_received(self, data: bytes) -> None:
        self.buffer += data
        head, complete, rest = self.buffer.partition(b"\r\n\r\n")
        declared = CONTENT_LENGTH.search(head)
        length = int(declared[1]) if declared else 0
        if not complete or len(rest) < length:
            return
        self.buffer = rest[length:]
        self.close_after_reply = b"connection: close" in head.lower()
        path = head.partition(b" ")[2].partition(b" ")[0].partition(b"?")[0].decode("latin-1")
        if path == "/v1/chat/completions":
            self.complete(rest[:length])
        elif path == "/v1/models":
            self.reply(200, {"object": "list", "data": [{"id": self.model.name, "object": "model"}]})
        elif path in HEALTH_PATHS:
            self.reply(200, {"status": "ready"})
        else:
            self.refuse(404, f"no such path: {path}")

    def reply(self, status: int, document: dict[str, Any]) -> None:
        body = json.dumps(document).encode()
        head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nContent-Type: application/json\r\n"
        self.send_last(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)

    def refuse(self, status: int, message: str) -> None:
        self.reply(status, {"error": {"message": message, "code": status}})

    def send_last(self, data: bytes) -> None:
        self.transport.write(data)
        if self.close_after_reply:
            self.transport.close()

    def complete(self, body: bytes) -> None:
        model = self.model
        try:
            request = json.loads(body)
            wanted = request["model"]
            words = sum(len(message["content"].split()) for message in request["messages"])
            tokens = int(request.get("max_completion_tokens") or request.get("max_tokens") or DEFAULT_OUTPUT_TOKENS)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            self.refuse(400, f"bad request: {error!r}")
            return
        if wanted != model.name:
            self.refuse(404, f"The model `{wanted}` does not exist.")
            return
        faults = model.faults()
        model.completions += 1
        if 0 < faults.get("exit_after_requests", 0) <= model.completions:
            os._exit(1)
        if model.strikes(faults.get("fail_share", 0)):
            self.refuse(500, "the stand-in was told to fail this request")
            return
        prompt = words + TEMPLATE_TOKENS
        usage = {"prompt_tokens": prompt, "completion_tokens": tokens, "total_tokens": prompt + tokens}
        if request.get("stream"):
            wants_usage = (request.get("stream_options") or {}).get("include_usage")
            self.stream(tokens, model.event(choices=[], usage=usage) if wants_usage else b"", faults)
        else:
            message = {"role": "assistant", "content": " word" * tokens}
            choice = {"index": 0, "message": message, "finish_reason": "length"}
            self.reply(200, {"object": "chat.completion", "model": model.name, "choices": [choice], "usage": usage})

    def stream(self, tokens: int, usage_event: bytes, faults: dict[str, Any]) -> None:
        model, loop = self.model, asyncio.get_running_loop()
        ending = model.finish + usage_event + chunk(b"data: [DONE]\n\n") + END_OF_BODY
        if model.strikes(faults.get("cut_share", 0)):
            tokens, ending = max(1, tokens // 2), END_OF_BODY
        slowdown = faults.get("slowdown", 1)
        gap = model.itl_s * slowdown
        first = loop.time() + model.ttft_s * slowdown
        last = first + gap * (tokens - 1)

        def send_due(sent: int, scheduled: float) -> None:
            if self.transport.is_closing():
                return
            now = max(loop.time(), scheduled)
            if faults.get("stall"):
                self.transport.write(model.token)
            elif now >= last:
                self.send_last(model.token * (tokens - sent) + ending)
            else:
                due = max(sent + 1, int((now - first) / gap) + 1)
                self.transport.write(model.token * (due - sent))
                following = last if due == tokens else min(last, max(now + BATCH_S, first + gap * due))
                loop.call_at(following, send_due, due, following)

        self.transport.write(STREAM_HEAD + model.role)
        loop.call_at(first, send_due, 0, first)


def serve(host: str, port: int, model: str, ttft_ms: float, itl_ms: float, faults: Faults) -> None:
    """Serves until SIGTERM. Call it from the main thread."""
    # A container's PID 1 ignores a signal that has no handler.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    shared = Model(model, ttft_ms, itl_ms, faults)
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(lambda: Connection(shared), host, port, backlog=4096))
    print(f"listening on {server.sockets[0].getsockname()[1]}", flush=True)
    loop.run_forever()


def read_faults(path: Path | None) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path else {}
    except (FileNotFoundError, ValueError):  # not written yet, or half written
        return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--model", required=True)
    parser.add_argument("--ttft-ms", type=float, default=20)
    parser.add_argument("--itl-ms", type=float, default=2)
    parser.add_argument("--faults", type=Path)
    args = parser.parse_args()
    serve(args.host, args.port, args.model, args.ttft_ms, args.itl_ms, lambda: read_faults(args.faults))


if __name__ == "__main__":
    main()
