"""Lends the nodes of one shared sandbox to tests that run in parallel."""

import fcntl
import os
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from sandbox.cluster import Sandbox
from sandbox.layout import node_name

FOLDER_VARIABLE = "PERFGATE_TEST_FOLDER"


def require_sandbox(control_plane_only=False):
    if reason := Sandbox.unavailable(control_plane_only):
        (pytest.fail if os.environ.get("PERFGATE_REQUIRE_ALL") else pytest.skip)(reason)


def try_lock(path):
    file = path.open("w")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


class Pool:
    def __init__(self, name, nodes, control_plane_only=False):
        require_sandbox(control_plane_only)
        self._folder = Path(os.environ[FOLDER_VARIABLE], name)
        self._folder.mkdir(exist_ok=True)
        self.sandbox = Sandbox(self._folder / "state")
        self.names = [node_name(index + 1) for index in range(nodes)]
        with self._turn("start"):
            if not self.sandbox.kubeconfig.exists():
                self.sandbox.up("h100-eks", nodes, control_plane_only=control_plane_only)

    @contextmanager
    def _turn(self, purpose="borrow"):
        with (self._folder / purpose).open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    @contextmanager
    def borrow(self, count):
        """Tests take turns to gather nodes, so that one that needs several is not starved."""
        held = {}
        try:
            with self._turn():
                while len(held) < count:
                    for name in self.names:
                        if name not in held and len(held) < count and (lock := try_lock(self._folder / name)):
                            held[name] = lock
                    time.sleep(0.05)
            yield sorted(held)
        finally:
            for lock in held.values():
                lock.close()

    @contextmanager
    def alone(self):
        with self._turn():
            yield
