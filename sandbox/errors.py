"""What the sandbox raises, and the wait that raises it."""

import time
from collections.abc import Callable


class SandboxError(Exception):
    """A problem that the user can act on."""


class UnavailableError(SandboxError):
    """This machine cannot run the sandbox."""


def wait_until(what: str, condition: Callable[[], object], timeout: float = 120) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise SandboxError(f"timed out after {timeout:g} s waiting for {what}")
        time.sleep(0.1)
