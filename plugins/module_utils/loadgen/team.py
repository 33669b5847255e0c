"""Spreads a load over forked processes, and merges what they measured."""

from __future__ import annotations

import contextlib
import os
import pickle
import selectors
import signal
import socket
import time
from collections.abc import Callable
from typing import Any, NoReturn

from .spec import LoadError
from .tally import Tally
from .worker import Job, Worker

REPORT_S = 0.25
LISTEN_S = 0.05
LENGTH_BYTES = 8


def shares(total: int, parts: int) -> list[int]:
    return [total // parts + (number < total % parts) for number in range(parts)]


def request_shares(count: int, slots: list[int]) -> list[int]:
    """Gives every slot the same number of requests, give or take one, so that the processes finish together."""
    waves, rest = divmod(count, sum(slots))
    return [waves * own + extra for own, extra in zip(slots, shares(rest, len(slots)))]


class Team:
    """Runs batches as a Worker does. It forks by itself: multiprocessing refuses to inside an Ansible worker."""

    def __init__(self, job: Job, concurrency: int, processes: int) -> None:
        self._slots = shares(concurrency, processes)
        self._members: dict[int, socket.socket] = {}
        for number, slots in enumerate(self._slots):
            ours, theirs = socket.socketpair()
            try:
                pid = os.fork()
            except OSError as error:
                self.close()
                raise LoadError(f"the load generator cannot start a process: {error.strerror}") from error
            if pid == 0:
                for channel in (ours, *self._members.values()):
                    channel.close()
                _serve(theirs, job, slots, number)
            theirs.close()
            self._members[pid] = ours

    def close(self) -> None:
        for pid, channel in self._members.items():
            channel.close()
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)

    def run(self, count: int, warming_up: bool, progress: Callable[[int], None]) -> Tally:
        tallies: list[Tally] = []
        ended = [0] * len(self._slots)
        with selectors.DefaultSelector() as selector:
            try:
                for number, share in enumerate(request_shares(count, self._slots)):
                    channel = list(self._members.values())[number]
                    selector.register(channel, selectors.EVENT_READ, (number, channel))
                    _send(channel, (share, warming_up))
                while len(tallies) < len(ended):
                    for key, _ in selector.select(LISTEN_S):
                        number, channel = key.data
                        message = _receive(channel)
                        if isinstance(message, Exception):
                            raise message
                        if isinstance(message, Tally):
                            tallies.append(message)
                        else:
                            ended[number] = message
                    progress(sum(ended))
            except (EOFError, ConnectionError) as error:
                raise LoadError("a process of the load generator died; it may have run out of memory") from error
        return Tally.merged(tallies)


def _serve(channel: socket.socket, job: Job, slots: int, number: int) -> NoReturn:
    """A member's life. It ends when the channel does, so a member never outlives its parent for long."""
    next_report = 0.0

    def report(ended: int) -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + REPORT_S
            _send(channel, ended)

    try:
        for stop in (signal.SIGINT, signal.SIGTERM):  # the parent's handlers would clean up after the parent
            signal.signal(stop, signal.SIG_DFL)
        worker = Worker(job, slots, number)
        while True:
            count, warming_up = _receive(channel)
            _send(channel, worker.run(count, warming_up, report))
    except Exception as error:
        with contextlib.suppress(OSError):
            _send(channel, error)
    finally:
        os._exit(0)


def _send(channel: socket.socket, message: object) -> None:
    data = pickle.dumps(message)
    channel.sendall(len(data).to_bytes(LENGTH_BYTES, "big") + data)


def _receive(channel: socket.socket) -> Any:
    return pickle.loads(_exactly(channel, int.from_bytes(_exactly(channel, LENGTH_BYTES), "big")))


def _exactly(channel: socket.socket, size: int) -> bytearray:
    data = bytearray()
    while len(data) < size:
        piece = channel.recv(size - len(data))
        if not piece:
            raise EOFError
        data += piece
    return data
