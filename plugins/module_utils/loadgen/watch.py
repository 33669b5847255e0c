"""The caller's view of a run: progress lines out, cancellation in."""

from __future__ import annotations

import time
from collections.abc import Callable

from .spec import LoadError

PROGRESS_S = 10.0


class Cancelled(LoadError):
    """The caller asked to stop."""


class Watch:
    def __init__(self, say: Callable[[str], None], cancelled: Callable[[], bool]) -> None:
        self._say, self._cancelled = say, cancelled
        self._said = time.monotonic()

    def say(self, line: str) -> None:
        self._said = time.monotonic()
        self._say(line)

    def tick(self, progress: str) -> None:
        if self._cancelled():
            raise Cancelled("the load was cancelled")
        if time.monotonic() - self._said > PROGRESS_S:
            self.say(progress)
