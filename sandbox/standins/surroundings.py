"""What a stand-in container learns from the folders that the sandbox mounts in it: its node and its faults."""

import json

FAULTS = "/.sandbox/faults"
NODE = "/.sandbox/node"
EXCHANGE = "/.sandbox/exchange"
EVERY = "*"

Faults = dict[str, float]


def fault_file(namespace: str, node: str) -> str:
    return f"{namespace}@{node}.json"


def read_text(path: str) -> str:
    """Empty where there is no such file."""
    try:
        with open(path) as file:
            return file.read()
    except FileNotFoundError:
        return ""


def write_text(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)


def read_faults(folder: str, namespace: str, node: str = EVERY) -> Faults:
    """The narrower scope wins: a namespace over all, then a node over all."""
    faults: Faults = {}
    for scope in ((EVERY, EVERY), (EVERY, node), (namespace, EVERY), (namespace, node)):
        faults |= json.loads(read_text(f"{folder}/{fault_file(*scope)}") or "{}")
    return faults


def own_node() -> dict[str, str]:
    """name, product, network and clique."""
    return dict(json.loads(read_text(f"{NODE}/node.json")))


def own_namespace() -> str:
    return read_text("/etc/resolv.conf").partition("search ")[2].partition(".")[0]


def own_faults(node: str | None = None) -> Faults:
    return read_faults(FAULTS, own_namespace(), node or own_node()["name"])
