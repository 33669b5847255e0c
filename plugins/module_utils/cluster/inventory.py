"""Reads the cluster's GPU nodes, and how many of a node's GPUs are free."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from .client import Client
from .kinds import DRA_GROUP, DRA_VERSIONS, NODES, PODS, Kind
from .nodes import GPU, GpuNode, gpu_nodes, gpus_requested

DRA_DRIVER = "gpu.nvidia.com"
READERS = 8


def read_gpu_nodes(client: Client) -> list[GpuNode]:
    slices = client.served(DRA_GROUP, DRA_VERSIONS, "resourceslices")
    devices = _dra_devices(client, slices) if slices else {}
    held: Counter[str] = Counter()
    if slices and devices:
        taken = {
            (result["pool"], result["device"])
            for claim in client.items(Kind(slices.api_version, "resourceclaims").path())
            for result in claim.get("status", {}).get("allocation", {}).get("devices", {}).get("results", [])
            if result["driver"] == DRA_DRIVER and not result.get("adminAccess")
        }
        held.update(devices[device] for device in taken if device in devices)
    return gpu_nodes(client.items(NODES.path()), Counter(devices.values()), held)


def _dra_devices(client: Client, slices: Kind) -> dict[tuple[str, str], str]:
    """Each whole GPU, by pool and name, with its node."""
    specs = [item["spec"] for item in client.items(slices.path(), fieldSelector=f"spec.driver={DRA_DRIVER}")]
    newest = {spec["pool"]["name"]: spec["pool"]["generation"] for spec in sorted(specs, key=_generation)}
    return {
        (spec["pool"]["name"], device["name"]): spec["nodeName"]
        for spec in specs
        if spec.get("nodeName") and _generation(spec) == newest[spec["pool"]["name"]]
        for device in spec.get("devices") or []
        if device.get("basic", device).get("attributes", {}).get("type", {}).get("string", "gpu") == "gpu"
    }


def _generation(spec: dict[str, dict[str, int]]) -> int:
    return spec["pool"]["generation"]


def count_free(client: Client, node: GpuNode) -> GpuNode:
    # Version 0 is served from the API server's index of pods by node; a quorum read would scan every pod.
    running = f"spec.nodeName={node.name},status.phase!=Succeeded,status.phase!=Failed"
    held = sum(map(gpus_requested, client.items(PODS.path(), fieldSelector=running, resourceVersion="0")))
    if node.dra and held and (node.held_by_claims or not node.amount(GPU)):
        node.free = 0  # neither allocator knows which GPUs the other has handed out
    else:
        node.dra = node.dra and not held
        node.free = max(node.offered - held - node.held_by_claims, 0)
    return node


def with_free_counts(client: Client, nodes: Sequence[GpuNode]) -> Iterator[GpuNode]:
    """In order and on demand, so that a caller who finds idle nodes early reads few pods."""
    with ThreadPoolExecutor(READERS) as pool:
        for start in range(0, len(nodes), READERS * 2):
            yield from pool.map(lambda node: count_free(client, node), nodes[start : start + READERS * 2])
