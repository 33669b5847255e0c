"""Turns Ctrl-C, SIGTERM and the death of ansible-playbook into an exception, so that tear-down runs."""

from __future__ import annotations

import multiprocessing
import os
import signal
import time
from typing import Any

from .errors import GateError

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
REACTION_S = 0.2


class Interrupted(GateError):
    pass


class Interrupts:
    """Ansible runs no `always:` section on a signal, so the task in progress has to clean up by itself."""

    def __init__(self) -> None:
        self._cause = ""
        # An Ansible worker remembers its parent even if that has died already.
        parent = multiprocessing.parent_process()
        self._parent = parent.pid if parent else os.getppid()
        self._previous: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Interrupts:
        self._previous = {number: signal.signal(number, self._note) for number in SIGNALS}
        if self._previous[signal.SIGHUP] == signal.SIG_IGN:  # under nohup
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
        return self

    def __exit__(self, *_: object) -> None:
        if self.cause():
            return  # Ansible follows one signal with another, which must not cut off the report
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def _note(self, number: int, _frame: object) -> None:
        self._cause = self._cause or f"interrupted by {signal.Signals(number).name}"

    def cause(self) -> str:
        if not self._cause and os.getppid() != self._parent:
            self._cause = "interrupted: ansible-playbook ended"
        return self._cause

    def check(self) -> None:
        if self.cause():
            raise Interrupted(self._cause)

    def sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.check()
            time.sleep(min(left, REACTION_S))
