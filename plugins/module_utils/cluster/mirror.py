"""A live copy of one check's pods, events and custom resources, kept by one watch for each kind."""

from __future__ import annotations

import re
import threading
from collections import defaultdict
from typing import Any

import urllib3

from ..errors import GateError
from .client import Client
from .kinds import Kind, Object

RETRY_S = 0.5


class Mirror:
    """Objects are filed under their trial, whose name starts their own name or one of their label values."""

    def __init__(self, client: Client, namespace: str, lease_name: str) -> None:
        self._client = client
        self._namespace = namespace
        self._trial_name = re.compile(rf"{lease_name}-t\d+")
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._objects: dict[Kind, dict[str, dict[str, Object]]] = {}
        self._bells: dict[str, threading.Event] = defaultdict(threading.Event)
        self._failures: dict[Kind, GateError] = {}

    def follow(self, kind: Kind, **query: Any) -> None:
        version = self._list(kind, query)
        threading.Thread(target=self._keep_up, args=(kind, version, query), daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def objects(self, kind: Kind, key: str) -> list[Object]:
        with self._lock:
            return list(self._objects[kind].get(key, {}).values())

    def bell(self, key: str) -> threading.Event:
        """Set whenever one of this trial's objects changes."""
        with self._lock:
            return self._bells[key]

    def check(self) -> None:
        """Raises while the copy is stale for longer than the client's patience."""
        for failure in list(self._failures.values()):
            raise GateError(str(failure))

    def _key(self, item: Object) -> str | None:
        subject = item.get("involvedObject") or item["metadata"]
        if subject.get("kind") == "PersistentVolumeClaim":
            return str(subject.get("uid"))  # a cache outlives runs, so it bears no trial's name
        for text in (subject.get("name", ""), *subject.get("labels", {}).values()):
            if match := self._trial_name.match(text):
                return match.group()
        return None

    def _list(self, kind: Kind, query: dict[str, Any]) -> str:
        found: dict[str, dict[str, Object]] = defaultdict(dict)
        for page in self._client.pages(kind.path(self._namespace), **query):
            for item in page["items"] or []:
                if key := self._key(item):
                    item["metadata"].pop("managedFields", None)
                    found[key][item["metadata"]["uid"]] = item
        with self._lock:
            self._objects[kind] = found
            for bell in self._bells.values():
                bell.set()
        self._failures.pop(kind, None)
        return str(page["metadata"]["resourceVersion"])

    def _keep_up(self, kind: Kind, version: str, query: dict[str, Any]) -> None:
        while not self._closed.is_set():
            try:
                version = self._watch(kind, version or self._list(kind, query), query)
            except (GateError, urllib3.exceptions.HTTPError, OSError, ValueError) as error:
                if not version and isinstance(error, GateError):
                    self._failures[kind] = error
                version = ""
            if not version:
                self._closed.wait(RETRY_S)

    def _watch(self, kind: Kind, version: str, query: dict[str, Any]) -> str:
        """Returns the version to resume from, or nothing when the watch expired."""
        for change in self._client.watch(kind.path(self._namespace), version, **query):
            if change["type"] == "ERROR" or self._closed.is_set():
                return ""
            item = change["object"]
            version = item["metadata"]["resourceVersion"]
            if key := self._key(item):
                item["metadata"].pop("managedFields", None)
                with self._lock:
                    if change["type"] == "DELETED":
                        self._objects[kind][key].pop(item["metadata"]["uid"], None)
                    else:
                        self._objects[kind][key][item["metadata"]["uid"]] = item
                    self._bells[key].set()
        return version

    def forget(self, key: str) -> None:
        """Keeps memory flat over a long fleet run."""
        with self._lock:
            for trials in self._objects.values():
                trials.pop(key, None)
