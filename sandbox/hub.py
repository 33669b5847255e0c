"""The process that holds the central network namespace. It relays the API from the host and serves the images."""

import json
import socket
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from .layout import HUB_ADDRESS, HUB_API_PORT, REGISTRY_PORT, SERVICE_RANGE, State
from .processes import INHERITED_FD, run


def registry(images: Path) -> type[BaseHTTPRequestHandler]:
    """A mirror of every registry, which holds only the stand-in images."""
    digests: dict[str, str] = json.loads((images / "tags.json").read_text())
    blobs = {blob.name: blob.read_bytes() for blob in (images / "blobs").iterdir()}

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            repository, kind, reference = f"//{url.path.removeprefix('/v2/')}".rsplit("/", 2)
            upstream = parse_qs(url.query).get("ns", [""])[0]
            digest = digests.get(f"{upstream}/{repository.lstrip('/')}:{reference}", reference)
            if digest not in blobs:
                self.send_error(404)
                return
            self.send_response(200)
            manifest = kind == "manifests"
            self.send_header(
                "Content-Type", json.loads(blobs[digest])["mediaType"] if manifest else "application/x-tar"
            )
            self.send_header("Content-Length", str(len(blobs[digest])))
            self.send_header("Docker-Content-Digest", digest)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(blobs[digest])

        do_HEAD = do_GET

    return Registry


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 18):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def _relay(client: socket.socket) -> None:
    with client, suppress(OSError), socket.create_connection((HUB_ADDRESS, HUB_API_PORT)) as server:
        requests = threading.Thread(target=_pump, args=(client, server))
        requests.start()
        _pump(server, client)
        requests.join()


def main(state: State, images: Path) -> None:
    # There is no default route, so nothing can leave the sandbox.
    setup = f"link set lo up\naddr add {HUB_ADDRESS}/32 dev lo\nroute add {SERVICE_RANGE} dev lo src {HUB_ADDRESS}\n"
    run("ip", "-batch", "-", stdin=setup)
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    mirror = ThreadingHTTPServer((HUB_ADDRESS, REGISTRY_PORT), registry(images), bind_and_activate=False)
    mirror.socket = socket.create_server((HUB_ADDRESS, REGISTRY_PORT))  # HTTPServer's own bind looks its name up.
    threading.Thread(target=mirror.serve_forever, args=(3600,)).start()
    state.hub_ready.touch()
    listener = socket.socket(fileno=INHERITED_FD)  # Bound on the host's loopback by the caller.
    while True:
        threading.Thread(target=_relay, args=(listener.accept()[0],)).start()


if __name__ == "__main__":
    main(State(Path(sys.argv[1])), Path(sys.argv[2]))
