"""A small Kubernetes REST client: paths in, dicts out."""

import builtins
import http.client
import json
import select
import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from .errors import SandboxError

Object = dict[str, Any]


class ApiError(SandboxError):
    """A refusal; `status` is 0 where the server could not be reached."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    def __init__(self, url: str, pki: Path) -> None:
        self.url = url
        self._tls = ssl.create_default_context(cafile=pki / "ca.crt")
        self._tls.load_cert_chain(pki / "admin.crt", pki / "admin.key")
        self._local = threading.local()

    def get(self, path: str) -> Object:
        return self._json("GET", path)

    def find(self, path: str) -> Object | None:
        try:
            return self.get(path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def text(self, path: str) -> str:
        return self._request("GET", path).decode(errors="replace")

    def list(self, path: str, **query: str) -> builtins.list[Object]:
        return builtins.list(self.get(f"{path}?{urlencode(query)}" if query else path)["items"])

    def create(self, path: str, body: Object) -> Object:
        return self._json("POST", path, body)

    def patch(self, path: str, body: Object) -> Object:
        """A JSON merge patch."""
        return self._json("PATCH", path, body, "application/merge-patch+json")

    def apply(self, collection: str, body: Object) -> Object:
        """Create or update, by server-side apply."""
        path = f"{collection}/{body['metadata']['name']}?fieldManager=sandbox&force=true"
        return self._json("PATCH", path, body, "application/apply-patch+yaml")

    def delete(self, path: str, **options: object) -> None:
        """Delete an object and its dependents. It may be gone already."""
        try:
            self._request("DELETE", path, {"propagationPolicy": "Background", **options})
        except ApiError as error:
            if error.status != 404:
                raise

    def follow(self, paths: Sequence[str], stop: threading.Event, **query: str) -> Iterator[tuple[str, Object]]:
        """Yield (event type, object) until `stop`, from whichever path is served. A new watch replays what exists."""
        for path in cycle(paths):
            with suppress(OSError, http.client.HTTPException, ValueError), closing(self._connect(None)) as connection:
                connection.request("GET", f"{path}?{urlencode({'watch': '1', **query})}")
                response = connection.getresponse()
                while response.status == 200 and (line := response.readline()) and not stop.is_set():
                    event = json.loads(line)
                    if event["type"] != "ERROR":
                        yield event["type"], event["object"]
            if stop.wait(0.5):
                return

    def _connect(self, timeout: float | None) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(urlsplit(self.url).netloc, context=self._tls, timeout=timeout)

    def _kept_connection(self) -> http.client.HTTPSConnection:
        connection: http.client.HTTPSConnection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = self._connect(90)
        if connection.sock:
            poller = select.poll()
            poller.register(connection.sock, select.POLLIN)
            if poller.poll(0):  # An idle connection is readable only once the server has closed it.
                connection.close()
        return connection

    def _request(self, method: str, path: str, body: Object | None = None, media: str = "application/json") -> bytes:
        connection = self._kept_connection()
        try:
            connection.request(method, path, None if body is None else json.dumps(body), {"Content-Type": media})
            response = connection.getresponse()
            data = response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise ApiError(0, f"{method} {path}: {error}") from error
        if response.status >= 400:
            raise ApiError(response.status, f"{method} {path}: {response.status} {data.decode()[:2000]}")
        return data

    def _json(self, method: str, path: str, body: Object | None = None, media: str = "application/json") -> Object:
        answer: Object = json.loads(self._request(method, path, body, media))
        return answer
