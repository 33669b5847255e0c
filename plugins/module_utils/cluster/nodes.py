"""What a GPU node is, has and lacks. Pure."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .kinds import HOSTNAME_LABEL, Object, name_of

GPU = "nvidia.com/gpu"
CLIQUE_LABEL = "nvidia.com/gpu.clique"
INSTANCE_LABEL = "node.kubernetes.io/instance-type"
PRODUCT_LABELS = (
    "nvidia.com/gpu.product",
    "cloud.google.com/gke-accelerator",
    "eks.amazonaws.com/instance-gpu-name",
    "karpenter.k8s.aws/instance-gpu-name",
    "k8s.amazonaws.com/accelerator",
)
# These stay on a node whose driver or device plugin is dead.
HARDWARE_LABELS = {
    "nvidia.com/gpu.present": "true",
    "feature.node.kubernetes.io/pci-10de.present": "true",
    "feature.node.kubernetes.io/pci-0302_10de.present": "true",
    "kubernetes.azure.com/accelerator": "nvidia",
}
GPU_INSTANCE = re.compile(r"p[3-9][\w-]*\.|a[2-4]x?-\w+gpu|standard_n[cd]\d|(bm|vm)\.gpu", re.IGNORECASE)
CORDON = "node.kubernetes.io/unschedulable"


@dataclass
class GpuNode:
    name: str
    labels: dict[str, str]
    info: dict[str, str]
    taints: list[Object]
    allocatable: dict[str, str]
    ready: bool
    cordoned: bool
    # What the node offers to pods, and the most that its labels, its capacity or a peer say that it has.
    offered: int
    expected: int
    witness: str = "its labels and capacity say"
    dra: bool = False
    held_by_claims: int = 0
    # Set once the node's pods have been read.
    free: int = 0
    tolerations: list[Object] = field(default_factory=list)

    @property
    def hostname(self) -> str:
        return self.labels.get(HOSTNAME_LABEL, self.name)

    @property
    def product(self) -> str:
        return next((self.labels[key] for key in PRODUCT_LABELS if key in self.labels), "")

    @property
    def shape(self) -> tuple[str, str]:
        """Nodes of one shape should have the same hardware."""
        return self.product, self.labels.get(INSTANCE_LABEL) or self.labels.get("nvidia.com/gpu.machine", "")

    @property
    def shortage(self) -> str:
        if self.offered >= max(self.expected, 1):
            return ""
        if self.offered == 0:
            return "offers no GPU although it is a GPU node; is its driver or device plugin down?"
        return f"offers {self.offered} GPUs, but {self.witness} {self.expected}"

    def amount(self, resource: str) -> int:
        return whole(self.allocatable.get(resource))

    def as_object(self) -> Object:
        return {"metadata": {"name": self.name, "labels": self.labels}, "status": {"nodeInfo": self.info}}


def whole(quantity: object) -> int:
    """A count of devices. The API server writes 1000 as `1k`."""
    match = re.fullmatch(r"(\d+)(k?)", str(quantity))
    return int(match[1]) * (1000 if match[2] else 1) if match else 0


def gpu_nodes(nodes: Iterable[Object], dra_gpus: Mapping[str, int], dra_held: Mapping[str, int]) -> list[GpuNode]:
    found = []
    for item in nodes:
        name, labels, status = name_of(item), item["metadata"].get("labels", {}), item.get("status", {})
        plugin, published = whole(status.get("allocatable", {}).get(GPU)), dra_gpus.get(name, 0)
        labelled, capacity = whole(labels.get("nvidia.com/gpu.count")), whole(status.get("capacity", {}).get(GPU))
        if not (labelled or capacity or published or _has_hardware_label(labels)):
            continue
        conditions = status.get("conditions") or []
        found.append(
            GpuNode(
                name=name,
                labels=labels,
                info=status.get("nodeInfo", {}),
                taints=item["spec"].get("taints") or [],
                allocatable=status.get("allocatable", {}),
                ready=any(entry["type"] == "Ready" and entry["status"] == "True" for entry in conditions),
                cordoned=bool(item["spec"].get("unschedulable")),
                offered=published or plugin,
                expected=max(labelled, capacity, published),
                dra=bool(published),
                held_by_claims=dra_held.get(name, 0),
            )
        )
    _compare_with_peers(found)
    return sorted(found, key=lambda node: node.name)


def _has_hardware_label(labels: Mapping[str, str]) -> bool:
    return (
        any(key in labels for key in PRODUCT_LABELS)
        or any(labels.get(key) == value for key, value in HARDWARE_LABELS.items())
        or bool(GPU_INSTANCE.match(labels.get(INSTANCE_LABEL, "")))
    )


def _compare_with_peers(nodes: Sequence[GpuNode]) -> None:
    fullest: dict[tuple[str, str], GpuNode] = {}
    for node in sorted(nodes, key=lambda node: -node.expected):
        if is_shared(node):
            continue
        peer = fullest.setdefault(node.shape, node)
        if peer.expected > node.expected:
            node.expected, node.witness = peer.expected, f"its peer {peer.name} has"


def is_shared(node: GpuNode) -> bool:
    return whole(node.labels.get("nvidia.com/gpu.replicas")) > 1


def gpus_requested(pod: Object) -> int:
    """As the scheduler counts: containers and sidecars together, or the largest init container."""

    def asked(container: Object) -> int:
        return whole(container.get("resources", {}).get("limits", {}).get(GPU))

    starters = pod["spec"].get("initContainers", [])
    running = [*pod["spec"]["containers"], *(entry for entry in starters if entry.get("restartPolicy") == "Always")]
    return max([sum(map(asked, running)), *map(asked, starters)])


def untolerated(node: GpuNode) -> Object | None:
    def tolerates(toleration: Object, taint: Object) -> bool:
        return (
            toleration.get("key") in (None, "", taint["key"])
            and toleration.get("effect") in (None, "", taint["effect"])
            and (toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))
        )

    for taint in node.taints:
        if taint["effect"] != "PreferNoSchedule" and not any(tolerates(entry, taint) for entry in node.tolerations):
            return taint
    return None
