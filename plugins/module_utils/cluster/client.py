"""Plain JSON requests to the API server, which ride out restarts, throttling and rotated tokens."""

from __future__ import annotations

import copy
import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import urlencode

import urllib3

from ..errors import GateError
from .connection import Connection
from .kinds import Kind, Object, api_root, name_of, title

PAGE_SIZE = 500
WATCH_S = 120
# For a server that has never answered, a refused token and a webhook that is down: faults that seldom clear.
SHORT_PATIENCE_S = 5.0
# An API server that has just restarted denies requests until it has read its roles.
SETTLING_S = 15.0


class ApiError(GateError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, connection: Connection, patience: float, sleep: Callable[[float], None] = time.sleep) -> None:
        self.connection = connection
        self._patience = patience
        self._sleep = sleep
        # Shared with the copies that `uninterruptible` makes.
        self._last = {"answer": 0.0, "outage": float("-inf")}
        self._discovered: dict[str, list[Object]] = {}

    def uninterruptible(self, patience: float | None = None) -> Client:
        """A client for the work that must go on after a signal."""
        twin = copy.copy(self)
        twin._sleep = time.sleep
        twin._patience = self._patience if patience is None else patience
        return twin

    def _send(self, method: str, path: str, body: Object | None, query: dict[str, Any]) -> urllib3.BaseHTTPResponse:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        watching = "watch" in query
        return self.connection.pool.request(
            method,
            f"{self.connection.server}{path}?{urlencode({key: value for key, value in query.items() if value})}",
            body=None if body is None else json.dumps(body),
            headers={"Content-Type": content_type, "User-Agent": "perfgate", **self.connection.authorization()},
            timeout=urllib3.Timeout(connect=5, read=WATCH_S + 10 if watching else 30),
            retries=False,
            redirect=False,
            preload_content=not watching,
        )

    def _request(self, method: str, path: str, body: Object | None = None, **query: Any) -> urllib3.BaseHTTPResponse:
        start, pause = time.monotonic(), 0.1
        while True:
            asked_pause = 0.0
            try:
                response = self._send(method, path, body, query)
            except (urllib3.exceptions.HTTPError, OSError) as cause:
                error = ApiError(0, f"Cannot reach the API server at {self.connection.server}: {cause}.")
                self._last["outage"] = time.monotonic()
            else:
                if response.status < 300:
                    self._last["answer"] = time.monotonic()
                    return response
                error = _refusal(response)
                retry_after = response.headers.get("Retry-After", "")
                asked_pause = min(float(retry_after), 10.0) if retry_after.isdigit() else 0.0
            patience = self._patience_for(error)
            if time.monotonic() - start >= patience:
                if patience > SETTLING_S:
                    raise ApiError(error.status, f"{error} Gave up after {patience:g} s (gate_timeout_api).")
                raise error
            self._sleep(max(asked_pause, pause * random.uniform(0.5, 1.0)))
            pause = min(pause * 2, 2.0)
            if error.status == 401:
                self.connection.reload()

    def _patience_for(self, error: ApiError) -> float:
        short = min(self._patience, SHORT_PATIENCE_S)
        if "failed calling webhook" in str(error) or (error.status == 0 and not self._last["answer"]):
            return short
        if error.status in (0, 429) or error.status >= 500:
            return self._patience
        if error.status == 401 and self._last["answer"]:
            return self._patience
        if error.status == 403 and time.monotonic() - self._last["outage"] < SETTLING_S:
            return min(self._patience, SETTLING_S)
        return 0.0

    def call(self, method: str, path: str, body: Object | None = None, **query: Any) -> Object:
        try:
            return dict(json.loads(self._request(method, path, body, **query).data))
        except (ValueError, TypeError):
            raise ApiError(0, f"{self.connection.server} does not answer as a Kubernetes API server.") from None

    def find(self, path: str) -> Object | None:
        try:
            return self.call("GET", path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def text(self, path: str, **query: Any) -> str:
        return self._request("GET", path, **query).data.decode(errors="replace")

    def pages(self, path: str, **query: Any) -> Iterator[Object]:
        page = self.call("GET", path, limit=PAGE_SIZE, **query)
        yield page
        query.pop("resourceVersion", None)
        while token := page["metadata"].get("continue"):
            page = self.call("GET", path, limit=PAGE_SIZE, **query, **{"continue": token})
            yield page

    def items(self, path: str, **query: Any) -> Iterator[Object]:
        for page in self.pages(path, **query):
            yield from page["items"] or []

    def watch(self, path: str, version: str, **query: Any) -> Iterator[Object]:
        response = self._request(
            "GET",
            path,
            watch="true",
            resourceVersion=version,
            timeoutSeconds=WATCH_S,
            allowWatchBookmarks="true",
            **query,
        )
        try:
            rest = b""
            for chunk in response.stream(None):
                *lines, rest = (rest + chunk).split(b"\n")
                yield from map(json.loads, lines)
        finally:
            response.close()

    def create(self, item: Object, dry_run: bool = False) -> Object:
        kind, namespace = self.kind_of(item), item["metadata"].get("namespace", "")
        try:
            return self.call("POST", kind.path(namespace), item, fieldValidation="Strict", dryRun=dry_run and "All")
        except ApiError as error:
            if error.status == 409:
                # A retry whose first attempt got through. Our labels, not the name, show that the object is ours.
                existing = self.find(kind.path(namespace, name_of(item)))
                if existing and item["metadata"]["labels"].items() <= existing["metadata"].get("labels", {}).items():
                    return existing
            hint = " Is its operator running?" if "failed calling webhook" in str(error) else ""
            raise ApiError(error.status, f"Cannot create {title(item)}. {error}{hint}") from None

    def path_of(self, item: Object) -> str:
        return self.kind_of(item).path(item["metadata"].get("namespace", ""), name_of(item))

    def delete(self, item: Object, propagation: str = "Background") -> bool:
        """Deletes this very object, never a namesake. True when it is gone already."""
        options = {"propagationPolicy": propagation, "preconditions": {"uid": item["metadata"]["uid"]}}
        try:
            answer = self.call("DELETE", self.path_of(item), options)
        except ApiError as error:
            if error.status in (404, 409):
                return True
            raise
        return not answer.get("metadata", {}).get("finalizers")

    def resources(self, api_version: str) -> list[Object]:
        if api_version not in self._discovered:
            listed = (self.find(api_root(api_version)) or {}).get("resources", [])
            self._discovered[api_version] = [entry for entry in listed if "/" not in entry["name"]]
        return self._discovered[api_version]

    def served(self, group: str, versions: Sequence[str], plural: str) -> Kind | None:
        """The kind in the first of these versions that the cluster serves."""
        for version in versions:
            for entry in self.resources(f"{group}/{version}"):
                if entry["name"] == plural:
                    return Kind(f"{group}/{version}", plural, entry["namespaced"])
        return None

    def kind_of(self, item: Object) -> Kind:
        for entry in self.resources(item["apiVersion"]):
            if entry["kind"] == item["kind"]:
                return Kind(item["apiVersion"], entry["name"], entry["namespaced"])
        raise GateError(f"The cluster does not serve {item['kind']} in {item['apiVersion']}: its CRD is not installed.")


def _refusal(response: urllib3.BaseHTTPResponse) -> ApiError:
    try:
        message = json.loads(response.data)["message"]
    except (ValueError, KeyError, TypeError):
        message = response.data[:200].decode(errors="replace").strip()
    return ApiError(response.status, f"The API server answered {response.status}: {message.rstrip('.')}.")
