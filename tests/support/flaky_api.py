"""A proxy in front of a sandbox's API server that throttles, fails, loses answers and expires watches."""

import http.client
import itertools
import json
import ssl
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}}


class FlakyApi(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, sandbox):
        super().__init__(("127.0.0.1", 0), Handler)
        pki = sandbox.state.pki
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(pki / "server.crt", pki / "server.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.upstream = urlsplit(sandbox.api.url).netloc
        self.trust = ssl.create_default_context(cafile=pki / "ca.crt")
        self.requests = itertools.count(1)
        self.faults, self.created = Counter(), []
        self.seen, self.revoked = set(), set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """The client hangs up on watches."""

    def revoke_tokens_seen(self):
        self.revoked = set(self.seen)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def relay(self):
        proxy, token = self.server, self.headers["Authorization"]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.seen.add(token)
        status = 401 if token in proxy.revoked else {0: 429, 5: 503}.get(next(proxy.requests) % 11)
        if status:
            proxy.faults[str(status)] += 1
            return self.answer(status, b'{"message": "not now"}')
        upstream = http.client.HTTPSConnection(proxy.upstream, context=proxy.trust)
        try:
            upstream.request(self.command, self.path, body, dict(self.headers))
            response = upstream.getresponse()
            if "watch=true" in self.path and response.status == 200:
                return self.expire_after_a_few_events(response)
            content = response.read()
        finally:
            upstream.close()
        if response.status == 201 and "dryRun" not in self.path and "/namespaces/" in self.path:
            proxy.created.append((self.path, json.loads(content)["metadata"]["name"]))
            proxy.faults["lost answer"] += 1
            self.close_connection = True
            return None
        return self.answer(response.status, content)

    def expire_after_a_few_events(self, response):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with suppress(OSError):
            for line in itertools.chain(itertools.islice(response, 4), [json.dumps(EXPIRED).encode() + b"\n", b""]):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
            self.server.faults["expired watch"] += 1

    do_GET = do_POST = do_PATCH = do_DELETE = relay
