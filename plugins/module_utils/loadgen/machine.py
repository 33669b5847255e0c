"""What this machine lets the generator use."""

from __future__ import annotations

import math
import os
import resource
from pathlib import Path

from .spec import LoadError

STREAMS_PER_PROCESS = 512
SPARE_FILES = 256


def process_count(concurrency: int, asked: int | None) -> int:
    return min(concurrency, asked or min(usable_cpus(), math.ceil(concurrency / STREAMS_PER_PROCESS)))


def usable_cpus() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(min(cores, cpu_quota())))


def cpu_quota(root: Path = Path("/")) -> float:
    """The tightest CPU limit, in cores, on this process's cgroup or one above it. Reads v1 and v2."""
    quota = math.inf
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            numbers = " ".join(_read(folder / name) for name in files).split()
            if len(numbers) == 2 and numbers[0].isdigit():
                quota = min(quota, int(numbers[0]) / int(numbers[1]))
    return quota


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def allow_connections(count: int) -> None:
    needed = count + SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft != resource.RLIM_INFINITY and soft < needed:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
        except (ValueError, OSError) as error:
            raise LoadError(
                f"{count} streams need {needed} open files, but the limit is {hard}; raise it (ulimit -Hn)"
            ) from error
