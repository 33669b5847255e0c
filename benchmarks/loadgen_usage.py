"""What a command's whole process tree costs. Linux only."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import signal
import subprocess
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
PSS = re.compile(r"^Pss:\s+(\d+) kB", re.MULTILINE)


class Tree:
    """A command in a process group of its own."""

    def __init__(self, command: list[str], environment: dict[str, str], folder: Path) -> None:
        # Orphans then become our children, and so their CPU time is counted too.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
        self.output = folder / "output.log"
        self.cpu_s = 0.0  # of the processes that have ended
        self.exit_code: int | None = None
        self.started = time.time()
        with self.output.open("wb") as log:
            self._root = subprocess.Popen(
                command, env={**os.environ, **environment}, cwd=folder, stdout=log, stderr=log, start_new_session=True
            )

    def running(self) -> bool:
        self._reap(os.WNOHANG)
        return self.exit_code is None

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._root.pid, signal.SIGKILL)
        self._reap(0)

    def _reap(self, flags: int) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.wait4(-self._root.pid, flags))[0]:
                pid, status, usage = ended
                self.cpu_s += usage.ru_utime + usage.ru_stime
                if pid == self._root.pid:
                    self.exit_code = self._root.returncode = os.waitstatus_to_exitcode(status)

    def _members(self) -> dict[Path, list[str]]:
        """Each live member's folder under /proc, and the fields of its stat file from the state on."""
        members = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.getpgid(int(folder.name)) == self._root.pid:
                    members[folder] = (folder / "stat").read_text().rpartition(")")[2].split()
        return members

    def cpu_so_far_s(self) -> float:
        ticks = sum(int(field) for fields in self._members().values() for field in fields[11:15])
        return self.cpu_s + ticks / os.sysconf("SC_CLK_TCK")

    def memory_mb(self) -> float:
        """Proportional set size, which counts a shared page once."""
        kilobytes = 0
        for folder in self._members():
            with contextlib.suppress(OSError):
                kilobytes += sum(map(int, PSS.findall((folder / "smaps_rollup").read_text())))
        return kilobytes / 1024
