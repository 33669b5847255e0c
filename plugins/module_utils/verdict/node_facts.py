"""What a Node object says about its operating system and its GPUs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

Node = Mapping[str, Any]

_RELEASE_LABEL = "feature.node.kubernetes.io/system-os_release."
_PRODUCT_LABELS = ("nvidia.com/gpu.product", "cloud.google.com/gke-accelerator")
# The kubelet reports only PRETTY_NAME from os-release. Each pattern's group is the VERSION_ID.
_OS_IMAGES = {
    "ubuntu": r"Ubuntu(?: (\d+\.\d+))?",
    "cos": r"Container-Optimized OS()",
    "amzn": r"Amazon Linux(?: (\d+))?",
    "rhcos": r"Red Hat Enterprise Linux CoreOS()",
    "rhel": r"Red Hat Enterprise Linux(?: (\d+\.\d+))?",
    "ol": r"Oracle Linux(?: Server)?(?: (\d+\.\d+))?",
    "rocky": r"Rocky Linux(?: (\d+\.\d+))?",
    "debian": r"Debian(?: GNU/Linux (\d+))?",
    "talos": r"Talos(?: \((v[\d.]+)\))?",
    "bottlerocket": r"Bottlerocket(?: OS ([\d.]+))?",
    "azurelinux": r"(?:Microsoft )?Azure Linux(?: (\d+\.\d+))?",
    "flatcar": r"Flatcar(?: Container Linux by Kinvolk ([\d.]+))?",
}


def _label(node: Node, name: str) -> str:
    return str((node["metadata"].get("labels") or {}).get(name, ""))


def _info(node: Node, key: str) -> str:
    return str(((node.get("status") or {}).get("nodeInfo") or {}).get(key) or "")


def _release(node: Node, key: str) -> str:
    """The kubelet's word comes first, since a label can outlive an upgrade."""
    for os_id, pattern in _OS_IMAGES.items():
        if match := re.match(pattern, _info(node, "osImage")):
            return {"ID": os_id, "VERSION_ID": match[1]}[key] or _label(node, _RELEASE_LABEL + key)
    return _label(node, _RELEASE_LABEL + key)


# Each reader returns "" where the node does not say.
NODE_FACTS: dict[str, Callable[[Node], str]] = {
    "OS.release.ID": lambda node: _release(node, "ID"),
    "OS.release.VERSION_ID": lambda node: _release(node, "VERSION_ID"),
    "OS.sysctl./proc/sys/kernel/osrelease": lambda node: _info(node, "kernelVersion"),
}


def gpu_product(node: Node) -> str:
    return next(filter(None, (_label(node, name) for name in _PRODUCT_LABELS)), "")


def is_other_gpu(node: Node, accelerator: str, accelerators: Mapping[str, Any]) -> bool:
    """Whether the node is labelled with a GPU that is not this one. Whole words count: a GB200 is no B200."""
    product = gpu_product(node)
    names = accelerators.get(accelerator, {}).get("products", [accelerator])
    return bool(product) and not any(_words(name) in _words(product) for name in names)


def _words(text: str) -> str:
    return f" {' '.join(re.findall('[a-z0-9]+', text.lower()))} "
