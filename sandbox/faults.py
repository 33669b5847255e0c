"""Set and clear the faults that stand-ins read."""

import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .errors import SandboxError
from .standins.surroundings import EVERY, fault_file

SWITCHES = (
    "stall",
    "crash_on_start",
    "oom",
    "download_fails",
    "log_secrets",
    "nccl_sockets",
    "nccl_wrong_values",
    "nccl_hang",
    "nccl_flood",
    "operator_off",
    "stuck_finalizer",
)
AMOUNTS = (
    "slowdown",
    "fail_share",
    "cut_share",
    "exit_after_requests",
    "start_delay",
    "download_delay",
    "nccl_duration",
    "operator_failed_for",
)


def set_faults(folder: Path, namespace: str, faults: Mapping[str, object], node: str | None) -> None:
    _check_names(namespace, node or EVERY)
    for name, value in faults.items():
        if name not in SWITCHES + AMOUNTS:
            raise SandboxError(f"unknown fault {name!r}; choose from {', '.join(sorted(SWITCHES + AMOUNTS))}")
        if not isinstance(value, int | float) or not 0 <= value < float("inf") or (name == "slowdown" and not value):
            expected = "true or false" if name in SWITCHES else "a positive number"
            raise SandboxError(f"the fault {name} takes {expected}, not {value!r}")
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
        json.dump(dict(faults), draft)
    Path(draft.name).chmod(0o644)
    Path(draft.name).replace(folder / fault_file(namespace, node or EVERY))


def clear_faults(folder: Path, namespace: str) -> None:
    _check_names(namespace)
    for file in folder.glob(fault_file(namespace, EVERY)):
        file.unlink(missing_ok=True)


def _check_names(*names: str) -> None:
    for name in names:
        if name != EVERY and not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", name):
            raise SandboxError(f"{name!r} is not the name of a namespace or node")
