import os
import signal
from contextlib import suppress
from pathlib import Path


def kill_family(pid):
    """Ends a process that the test started and all its descendants at one blow, as the end of their container would."""
    with suppress(ProcessLookupError, FileNotFoundError):
        os.kill(pid, signal.SIGSTOP)
        try:
            for task in Path(f"/proc/{pid}/task").iterdir():
                for child in (task / "children").read_text().split():
                    kill_family(int(child))
        finally:
            os.kill(pid, signal.SIGKILL)
