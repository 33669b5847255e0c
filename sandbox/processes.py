"""Daemons that outlive the command that starts them, recorded so that any later command can stop them."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .errors import SandboxError, wait_until
from .layout import State

INHERITED_FD = 3
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
# No proxy variables or credentials are passed on. Fewer Go collections trade memory for start-up time.
ENVIRONMENT = {"PATH": SYSTEM_PATH, "PYTHONPATH": str(Path(__file__).resolve().parent.parent), "GOGC": "300"}

Command = Sequence[str | Path]


def run(*command: str | Path, stdin: str = "", cwd: Path | None = None) -> str:
    path = f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}"
    environment = {**os.environ, "PATH": path, "DEBIAN_FRONTEND": "noninteractive"}
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=cwd, env=environment, check=False)
    if done.returncode:
        raise SandboxError(f"{' '.join(map(str, command))[:200]} failed: {done.stderr.strip()[-1000:]}")
    return done.stdout


def python_module(name: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-P", "-u", "-m", name, *arguments]


def _start_time(pid: int) -> str | None:
    """With the id, this tells a process from a later one that reuses the id. None once it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    except OSError:
        return None
    threads = int(fields[17])
    return None if fields[0] == "Z" and threads <= 1 else fields[19]


class Processes:
    def __init__(self, state: State) -> None:
        self._state = state

    def start(self, name: str, command: Command, inherit: int | None = None) -> None:
        """Start a daemon; the descriptor `inherit` reaches it as INHERITED_FD."""
        actions: list[tuple[object, ...]] = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, self._log(name), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        if inherit is not None:
            actions.append((os.POSIX_SPAWN_DUP2, inherit, INHERITED_FD))
        words = [str(word) for word in command]
        pid = os.posix_spawnp(words[0], words, ENVIRONMENT, file_actions=actions, setsid=True)
        (self._state.processes / name).write_text(json.dumps({"pid": pid, "start": _start_time(pid), "command": words}))

    def start_again(self, name: str) -> None:
        self.start(name, json.loads((self._state.processes / name).read_text())["command"])

    def names(self) -> list[str]:
        return sorted(record.name for record in self._state.processes.glob("*"))

    def pid(self, name: str) -> int | None:
        """The daemon's id while it runs."""
        try:
            record = json.loads((self._state.processes / name).read_text())
        except (FileNotFoundError, ValueError):
            return None
        return int(record["pid"]) if record["start"] and _start_time(record["pid"]) == record["start"] else None

    def stop(self, *names: str) -> None:
        pids = [pid for name in names if (pid := self.pid(name))]
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_until("processes to end", lambda: not any(self.pid(name) for name in names))
        for pid in pids:
            with suppress(ChildProcessError):
                os.waitpid(pid, os.WNOHANG)

    def check_all_running(self) -> None:
        for name in self.names():
            if not self.pid(name):
                last_lines = self._log(name).read_text(errors="replace").splitlines()[-8:]
                raise SandboxError("\n".join([f"{name} stopped:", *last_lines]))

    def _log(self, name: str) -> Path:
        return self._state.logs / f"{name}.log"
