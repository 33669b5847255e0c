import json
import re
import socket
import socketserver
import subprocess
import sys
import threading
import time

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen import lag
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.run import run
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.spec import LoadSpec
from support.playbooks import ROOT

LOAD_TOKENS = 20  # more than a probe asks for, which is how a script tells the two apart


class Call(socketserver.StreamRequestHandler):
    """One connection to a scripted server. The script answers each request through these methods."""

    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        self.hung_up = False
        while not self.hung_up and (line := self.rfile.readline()):
            self.path = line.split()[1].decode()
            self.head = b"".join(iter(self.rfile.readline, b"\r\n")).decode()
            length = re.search(r"Content-Length: (\d+)", self.head)
            self.body = json.loads(self.rfile.read(int(length[1]))) if length else {}
            self.limit = self.body.get("max_tokens") or self.body.get("max_completion_tokens")
            self.prompt = self.body["messages"][0]["content"] if self.body else ""
            with self.server.lock:
                self.server.paths.append(self.path)
                if self.limit == LOAD_TOKENS:
                    self.server.load.append(self.body)
                self.number = len(self.server.load) if self.limit == LOAD_TOKENS else 0
            if self.body or self.server.models is None:
                self.server.script(self)
            else:
                self.reply(200, {"data": [{"id": name} for name in self.server.models]})

    def send(self, data):
        self.wfile.write(data.encode())

    def reply(self, status, body, headers=""):
        text = body if isinstance(body, str) else json.dumps(body)
        self.send(f"HTTP/1.1 {status} X\r\n{headers}Content-Length: {len(text)}\r\n\r\n{text}")

    def begin(self, headers=""):
        self.send(f"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n{headers}\r\n")

    def chunk(self, text):
        self.send(f"{len(text):x}\r\n{text}\r\n")

    @staticmethod
    def event(delta=None, finish=None):
        return f"data: {json.dumps({'choices': [{'delta': delta or {}, 'finish_reason': finish}]})}\n\n"

    def tokens(self, count, gap=0.0):
        for _ in range(count):
            time.sleep(gap)
            self.chunk(self.event({"content": " a"}))

    def ending(self, tokens, prompt_tokens=None):
        usage = {"completion_tokens": tokens, "prompt_tokens": prompt_tokens or len(self.prompt.split())}
        counted = f"data: {json.dumps({'choices': [], 'usage': usage})}\n\n" if tokens else ""
        return self.event(finish="length") + counted + "data: [DONE]\n\n"

    def finish_stream(self, tokens, prompt_tokens=None):
        self.chunk(self.ending(tokens, prompt_tokens))
        self.chunk("")

    def complete(self, headers=""):
        self.begin(headers)
        self.tokens(self.limit)
        self.finish_stream(self.limit)

    def hang_up(self):
        self.hung_up = True

    def hang(self):
        self.rfile.read()
        self.hang_up()


class Scripted(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, script, tls, models):
        super().__init__(("127.0.0.1", 0), Call)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.script, self.models, self.lock = script, models, threading.Lock()
        self.paths, self.load, self.connections = [], [], 0
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # the generator hangs up on bad replies
            super().handle_error(request, client_address)


@pytest.fixture
def scripted():
    servers = []

    def start(script=Call.complete, tls=None, models=("m",)):
        """With `models` None, the script also answers the request for the model list."""
        servers.append(Scripted(script, tls, models))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def measure(monkeypatch):
    """Runs a small load. Scripted servers share the generator's process, so its lag here means nothing."""
    monkeypatch.setattr(lag, "UNSATURATED", ())
    monkeypatch.setattr(lag, "SATURATED", ())

    def measure(url, api_key="", say=lambda line: None, cancelled=lambda: False, **changes):
        small = {"model": "m", "concurrency": 2, "requests": 8, "warmup": 0, "output_tokens": LOAD_TOKENS}
        spec = LoadSpec(url, **{**small, "ready_timeout": 30, "timeout": 60, **changes})
        return run(spec, api_key, say, cancelled)

    return measure


@pytest.fixture
def standin(tmp_path):
    """Starts the sandbox's model server, and returns its URL."""
    processes = []

    def start(ttft_ms=5, itl_ms=0.5, **faults):
        file = tmp_path / f"faults-{len(processes)}.json"
        file.write_text(json.dumps(faults))
        options = ["--model=m", f"--ttft-ms={ttft_ms}", f"--itl-ms={itl_ms}", f"--faults={file}"]
        command = [sys.executable, ROOT / "sandbox/standins/model_server.py", *options]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return f"http://127.0.0.1:{processes[-1].stdout.readline().split()[-1]}"

    yield start
    for process in processes:
        process.kill()
        process.communicate()
