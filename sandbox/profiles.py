"""Hardware profiles, and dressing a node in one."""

import json
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import yaml

from .api import Api, Object
from .dra_plugin import GPU_DRIVER, IMEX_DRIVER
from .errors import SandboxError
from .layout import node_index

GPU = "nvidia.com/gpu"
GPU_TAINT = {"key": GPU, "value": "present", "effect": "NoSchedule"}
SLICES = "/apis/resource.k8s.io/v1/resourceslices"


@dataclass(frozen=True)
class Profile:
    os: str
    product: str
    gpus: int
    network: str
    labels: dict[str, str]
    clique: int = 0
    resources: dict[str, int] = field(default_factory=dict)
    host_files: dict[str, str] = field(default_factory=dict)
    broken_host_files: dict[str, str | None] = field(default_factory=dict)

    def clique_of(self, node: str) -> str:
        """As on real racks, the number after the dot repeats; only the whole label tells cliques apart."""
        rack = (node_index(node) - 1) // self.clique if self.clique else None
        return "" if rack is None else f"{rack + 1:08x}-5a4d-4b0c-9d1e-7c3f2a6b8e90.32766"

    def node_labels(self, node: str) -> dict[str, str]:
        labels = {f"{GPU}.present": "true", f"{GPU}.product": self.product, f"{GPU}.count": str(self.gpus)}
        return self.labels | labels | ({f"{GPU}.clique": self.clique_of(node)} if self.clique else {})

    def node_resources(self) -> dict[str, str]:
        return {name: str(count) for name, count in {GPU: self.gpus, **self.resources}.items()}


@cache
def all_profiles() -> dict[str, Profile]:
    data = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    return {name: Profile(**fields) for name, fields in data.items()}


def load_profile(name: str, gpus: int | None = None) -> Profile:
    if name not in all_profiles():
        raise SandboxError(f"unknown profile {name!r}; choose from {', '.join(all_profiles())}")
    if gpus is not None and not 0 <= gpus <= 64:
        raise SandboxError(f"a node has 0 to 64 GPUs, not {gpus}")
    return all_profiles()[name] if gpus is None else replace(all_profiles()[name], gpus=gpus)


def dress_files(folder: Path, profile: Profile) -> None:
    """Write what a real node's kubelet and containers read. `folder` is the node's, in the state folder."""
    others = {path: None for other in all_profiles().values() for path in other.host_files}
    _write_host_files(folder, {**others, **profile.host_files, "/etc/os-release": f'PRETTY_NAME="{profile.os}"\n'})
    (folder / "broken.json").write_text(json.dumps(profile.broken_host_files))
    facts = {
        "name": folder.name,
        "product": profile.product,
        "network": profile.network,
        "clique": profile.clique_of(folder.name),
    }
    (folder / "facts").mkdir(exist_ok=True)
    (folder / "facts/node.json").write_text(json.dumps(facts))
    for readable_by_any_user in (folder / "facts", folder / "facts/node.json"):
        readable_by_any_user.chmod(0o755)


def break_files(folder: Path) -> None:
    broken = json.loads((folder / "broken.json").read_text())
    if not broken:
        raise SandboxError(f"the profile of {folder.name} has no host files to break")
    _write_host_files(folder, broken)


def dress_node(api: Api, node: str, profile: Profile) -> None:
    """Replace whatever an earlier profile left on the Node object."""
    others = all_profiles().values()
    labels = {key: None for other in others for key in other.node_labels(node)} | profile.node_labels(node)
    resources = {key: None for other in others for key in other.resources} | profile.node_resources()
    api.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": labels}})
    status = {"capacity": resources, "allocatable": resources, "nodeInfo": {"osImage": profile.os}}
    api.patch(f"/api/v1/nodes/{node}/status", {"status": status})
    publish_devices(api, node, GPU_DRIVER, [])
    publish_devices(api, node, IMEX_DRIVER, imex_channels(profile))


def imex_channels(profile: Profile) -> list[Object]:
    return [{"name": "channel-0", "attributes": {"type": {"string": "channel"}}}] if profile.clique else []


def offer_gpus_by_dra(api: Api, node: str, enabled: bool) -> None:
    labels = api.get(f"/api/v1/nodes/{node}")["metadata"]["labels"]
    attributes = {"type": {"string": "gpu"}, "productName": {"string": labels[f"{GPU}.product"].replace("-", " ")}}
    devices = [{"name": f"gpu-{index}", "attributes": attributes} for index in range(int(labels[f"{GPU}.count"]))]
    resources = {GPU: None if enabled else str(len(devices))}
    api.patch(f"/api/v1/nodes/{node}/status", {"status": {"capacity": resources, "allocatable": resources}})
    publish_devices(api, node, GPU_DRIVER, devices if enabled else [])


def publish_devices(api: Api, node: str, driver: str, devices: list[Object]) -> None:
    name = f"{node}-{driver}"
    if not devices:
        api.delete(f"{SLICES}/{name}")
        return
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": driver, "nodeName": node, "pool": pool, "devices": devices}
    api.apply(
        SLICES, {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": name}, "spec": spec}
    )


def _write_host_files(folder: Path, files: dict[str, str | None]) -> None:
    for name, text in files.items():
        path = folder / "host" / name.lstrip("/")
        if text is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            if name.endswith("/"):
                path.mkdir(exist_ok=True)
            else:
                path.write_text(text)  # In place, because the file may be bind-mounted.
        elif path.is_dir():
            path.rmdir()
        else:
            path.unlink(missing_ok=True)
