"""Watches feed one queue, and one thread reconciles what they name."""

import threading
import traceback
from collections.abc import Callable, Sequence
from queue import SimpleQueue

from ..api import Api, ApiError, Object

RETRY_S = 1

# Takes a namespace and a name. Returns True to be called again soon, even if nothing changes.
Reconcile = Callable[[str, str], bool]
Task = tuple[Reconcile, str, str]


class Loop:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._queue: SimpleQueue[Task] = SimpleQueue()
        self._queued: set[Task] = set()
        self._delayed: set[Task] = set()

    def watch(
        self,
        paths: Sequence[str],
        reconcile: Reconcile,
        name_of: Callable[[Object], str] = lambda changed: changed["metadata"]["name"],
        **query: str,
    ) -> None:
        def follow() -> None:
            for _, changed in self._api.follow(paths, threading.Event(), **query):
                self._add((reconcile, changed["metadata"].get("namespace", ""), name_of(changed)))

        threading.Thread(target=follow, daemon=True).start()

    def run(self) -> None:
        while True:
            task = self._queue.get()
            self._queued.discard(task)
            reconcile, namespace, name = task
            try:
                again = reconcile(namespace, name)
            except ApiError as error:
                print(error)
                again = True
            except Exception:  # One malformed object must not stop the operators for every other.
                traceback.print_exc()
                again = False
            if again and task not in self._delayed:
                self._delayed.add(task)
                threading.Timer(RETRY_S, self._retry, [task]).start()

    def _retry(self, task: Task) -> None:
        self._delayed.discard(task)
        self._add(task)

    def _add(self, task: Task) -> None:
        if task not in self._queued:
            self._queued.add(task)
            self._queue.put(task)
