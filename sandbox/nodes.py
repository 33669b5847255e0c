"""Real nodes, as the host starts, freezes and removes them."""

import os
import secrets
from pathlib import Path

from . import cgroups
from .cache import cache_root
from .errors import SandboxError
from .layout import NODE_CACHE, State, node_name
from .node_config import write_node_config
from .processes import Processes, python_module

NAMESPACES = ("unshare", "--mount", "--net", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc")


def launch_node(state: State, index: int, hub_network: str, programs: Path, debian: Path, images: Path) -> None:
    def seen(path: Path) -> Path:
        return NODE_CACHE / path.relative_to(cache_root())

    name = node_name(index)
    write_node_config(state.node(name), index, seen(debian), seen(images))
    folders = cgroups.folders_for(f"perfgate-{secrets.token_hex(4)}-{name}")
    (state.cgroups / name).write_text("\n".join(map(str, folders)))
    cgroups.create(folders)
    init = python_module("sandbox.node_init", state.root, cache_root(), str(index), seen(programs), seen(debian))
    hub = os.open(hub_network, os.O_RDONLY)
    try:
        Processes(state).start(name, [*NAMESPACES, *init], inherit=hub)
    finally:
        os.close(hub)


def freeze_node(state: State, name: str, frozen: bool) -> None:
    if name not in real_nodes(state):
        raise SandboxError(f"{name} is not a running node; there are: {', '.join(real_nodes(state)) or 'none'}")
    cgroups.freeze(_cgroups(state, name), frozen)


def remove_nodes(state: State) -> None:
    names = real_nodes(state)
    folders = [folder for name in names for folder in _cgroups(state, name)]
    cgroups.freeze(folders, False)  # Under v1 a frozen process cannot die.
    Processes(state).stop(*names)
    cgroups.remove(folders)


def real_nodes(state: State) -> list[str]:
    return sorted(record.name for record in state.cgroups.glob("*"))


def _cgroups(state: State, name: str) -> list[Path]:
    return [Path(line) for line in (state.cgroups / name).read_text().splitlines()]
