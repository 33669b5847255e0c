"""Addresses inside the sandbox's network namespaces, and the files of a state folder."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

MAX_NODES = 9
HUB_ADDRESS = "10.200.0.1"
HUB_API_PORT = 6443
REGISTRY_PORT = 5000
SERVICE_RANGE = "10.96.0.0/16"
API_SERVICE_ADDRESS = "10.96.0.1"

# Where a node sees the state folder and the cache. Short, so that no socket path is too long.
NODE_STATE = Path("/run/sandbox/state")
NODE_CACHE = Path("/run/sandbox/cache")


def node_name(index: int) -> str:
    return f"node{index}"


def node_index(name: str) -> int:
    return int(name.removeprefix("node"))


def node_address(index: int) -> str:
    return f"10.200.{index}.2"


def node_gateway(index: int) -> str:
    return f"10.200.{index}.1"


def pod_range(index: int) -> str:
    return f"10.244.{index}.0/24"


@dataclass(frozen=True)
class Settings:
    control_plane_only: bool
    host_port: int
    simulated_kubelet_port: int

    @property
    def host_url(self) -> str:
        return f"https://127.0.0.1:{self.host_port}"

    @property
    def inner_url(self) -> str:
        """The API server, as the cluster's own components reach it."""
        return self.host_url if self.control_plane_only else f"https://{HUB_ADDRESS}:{HUB_API_PORT}"


class State:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.marker = root / "sandbox.json"
        self.kubeconfig = root / "kubeconfig"
        self.inner_kubeconfig = root / "inner.kubeconfig"
        self.hub_ready = root / "hub.ready"
        self.api_ready = root / "api.ready"
        self.cgroups = root / "cgroups"
        self.exchange = root / "exchange"
        self.faults = root / "faults"
        self.logs = root / "logs"
        self.pki = root / "pki"
        self.processes = root / "processes"
        self.volumes = root / "volumes"

    def node(self, name: str) -> Path:
        return self.root / "nodes" / name

    def create(self, settings: Settings) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(0o700)
        self.marker.write_text(json.dumps(asdict(settings)))
        for folder in (self.cgroups, self.exchange, self.faults, self.logs, self.pki, self.processes, self.volumes):
            folder.mkdir()
        # Containers of any user read the faults and meet in the exchange.
        self.faults.chmod(0o755)
        self.exchange.chmod(0o777)

    def settings(self) -> Settings:
        return Settings(**json.loads(self.marker.read_text()))
