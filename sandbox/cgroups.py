"""A cgroup for each node, so that kubelets do not collide and a node can be frozen."""

import os
from contextlib import suppress
from pathlib import Path

from .errors import wait_until
from .processes import run

ROOT = Path("/sys/fs/cgroup")


def is_unified() -> bool:
    return (ROOT / "cgroup.controllers").exists()


def _hierarchies() -> dict[str, str]:
    """This process's path in each v1 hierarchy, by the hierarchy's controllers."""
    lines = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {controllers: path.lstrip("/") for _, controllers, path in lines if controllers}


def folders_for(name: str) -> list[Path]:
    """Under v1, below the caller, whose limits then hold. Under v2 a cgroup with processes can have no such child."""
    if is_unified():
        return [ROOT / name]
    return [ROOT / controllers.removeprefix("name=") / path / name for controllers, path in _hierarchies().items()]


def create(folders: list[Path]) -> None:
    for folder in folders:
        folder.mkdir()
        if is_unified():
            _delegate(folder.parent)
        elif (folder / "cpuset.cpus").exists():
            for setting in ("cpuset.cpus", "cpuset.mems"):
                (folder / setting).write_text((folder.parent / setting).read_text())


def freeze(folders: list[Path], frozen: bool) -> None:
    values = {"cgroup.freeze": "1" if frozen else "0", "freezer.state": "FROZEN" if frozen else "THAWED"}
    for folder in folders:
        for name, value in values.items():
            if (folder / name).exists():
                (folder / name).write_text(value)


def remove(folders: list[Path]) -> None:
    def removed() -> bool:
        for folder in folders:
            for child, _, _ in os.walk(folder, topdown=False):
                with suppress(OSError):  # Busy until its last process has ended.
                    Path(child).rmdir()
        return not any(folder.exists() for folder in folders)

    wait_until("the nodes' cgroups to empty", removed, 60)


def mount_own(unified: bool) -> None:
    """Inside a node's namespaces: mount the hierarchies with the node's cgroup as their root."""
    if unified:
        run("mount", "-n", "-t", "cgroup2", "cgroup2", ROOT)
        (ROOT / "init").mkdir()
        (ROOT / "init" / "cgroup.procs").write_text("1")
        _delegate(ROOT)
        return
    run("mount", "-n", "-t", "tmpfs", "tmpfs", ROOT)
    for controllers in _hierarchies():
        folder = ROOT / controllers.removeprefix("name=")
        folder.mkdir()
        options = f"none,{controllers}" if controllers.startswith("name=") else controllers
        run("mount", "-n", "-t", "cgroup", "-o", options, "cgroup", folder)


def _delegate(folder: Path) -> None:
    controllers = (folder / "cgroup.controllers").read_text().split()
    (folder / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in controllers))
