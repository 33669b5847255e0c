"""A throw-away Kubernetes cluster. All its state is in one folder, so any process can take it over."""

import os
import shutil
import socket
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from . import crds, profiles, simulated
from .api import Api, ApiError, Object
from .control_plane import ControlPlane, free_port
from .errors import SandboxError, UnavailableError, wait_until
from .faults import clear_faults, set_faults
from .images import build_images
from .install import debian_tree, kubernetes_programs
from .kernel import host_kernel_is_old, report_recent_kernel
from .layout import MAX_NODES, Settings, State, node_name
from .nodes import freeze_node, launch_node, real_nodes, remove_nodes
from .pki import create_pki, write_kubeconfig
from .processes import Command, Processes, python_module
from .profiles import Profile

CAP_SYS_ADMIN = 21


class Sandbox:
    def __init__(self, state: Path) -> None:
        self.state = State(state.resolve())
        self.kubeconfig = self.state.kubeconfig
        self._processes = Processes(self.state)

    @staticmethod
    def unavailable(control_plane_only: bool = False) -> str | None:
        """Why this machine cannot run the sandbox, in one line."""
        if not sys.platform.startswith("linux"):
            return "the sandbox needs Linux"
        if control_plane_only:
            return None if shutil.which("openssl") else "the sandbox needs the openssl command"
        if os.geteuid() != 0:
            return "the sandbox needs root to run containers"
        capabilities = Path("/proc/self/status").read_text().partition("CapEff:")[2].split()[0]
        if not int(capabilities, 16) >> CAP_SYS_ADMIN & 1:
            return "the sandbox needs CAP_SYS_ADMIN to run containers (in Docker, --privileged)"
        return None if shutil.which("apt-get") else "the sandbox needs Debian's apt-get to install containerd"

    @staticmethod
    def install(control_plane_only: bool = False) -> None:
        """Fetch and build all that `up` needs."""
        if reason := Sandbox.unavailable(control_plane_only):
            raise UnavailableError(reason)
        kubernetes_programs()
        if not control_plane_only:
            build_images(debian_tree())

    @cached_property
    def api(self) -> Api:
        return Api(self._settings().host_url, self.state.pki)

    def up(
        self, profile: str = "h100-eks", nodes: int = 2, gpus: int | None = None, control_plane_only: bool = False
    ) -> None:
        """Start the cluster. With the control plane only, its `nodes` are simulated, and may be 0."""
        hardware = profiles.load_profile(profile, gpus)
        if nodes < 0 or not (control_plane_only or 1 <= nodes <= MAX_NODES):
            raise SandboxError(f"the sandbox runs 1 to {MAX_NODES} nodes, not {nodes}")
        self.install(control_plane_only)
        if self._processes.pid("api-server"):
            raise SandboxError(f"a sandbox is already up in {self.state.root}; take it down first")
        self.down()
        try:
            self.state.create(Settings(control_plane_only, free_port(), free_port()))
            self._start(hardware, nodes)
        except BaseException:
            self.down()
            raise

    def down(self) -> None:
        self.__dict__.pop("api", None)
        root = self.state.root
        if not self.state.marker.exists():
            if root.exists() and (not root.is_dir() or any(root.iterdir())):
                raise SandboxError(f"{root} is not a sandbox's state folder; choose a new or empty folder")
            return
        remove_nodes(self.state)
        self._processes.stop(*self._processes.names())
        shutil.rmtree(root)

    def node_names(self) -> list[str]:
        return [node["metadata"]["name"] for node in self.api.list("/api/v1/nodes")]

    def apply_profile(self, profile: str, nodes: Sequence[str] | None = None, gpus: int | None = None) -> None:
        """Dress the nodes afresh. This also undoes `use_dra` and `break_host_files`."""
        self._dress(profiles.load_profile(profile, gpus), self.node_names() if nodes is None else nodes)

    def use_dra(self, node: str, enabled: bool = True) -> None:
        """Offer the node's GPUs as a ResourceSlice instead of an extended resource, or the reverse."""
        profiles.offer_gpus_by_dra(self.api, node, enabled)

    def break_host_files(self, node: str) -> None:
        """Make the node fail its fabric's preflight."""
        profiles.break_files(self.state.node(node))

    def set_faults(self, namespace: str, faults: Mapping[str, object], node: str | None = None) -> None:
        """Replace the faults of this namespace ("*" for all), on one node or on all."""
        self._settings()
        set_faults(self.state.faults, namespace, faults, node)

    def clear_faults(self, namespace: str = "*") -> None:
        clear_faults(self.state.faults, namespace)

    def restart_api_server(self, down_for: float = 0) -> None:
        """Returns once it is ready again."""
        self._processes.stop("api-server")
        time.sleep(down_for)
        self._processes.start_again("api-server")
        self._wait("the API server", lambda: self.api.text("/readyz"))

    def stop_node(self, name: str) -> None:
        """Freeze the node and its pods. Kubernetes notices after about 20 s."""
        freeze_node(self.state, name, True)

    def start_node(self, name: str) -> None:
        """Thaw the node, and wait until it takes pods."""
        freeze_node(self.state, name, False)
        self._wait(name, lambda: _takes_pods(self.api.get(f"/api/v1/nodes/{name}")))

    def install_crds(self, dynamo: str = "v1beta1", real: Path | None = None) -> None:
        """Install the minimal CRDs, or those in the folder `real`, and restore the queues, networks and classes."""
        if crds.install(self.api, crds.definitions(dynamo, real)):
            # Garbage collection would otherwise take up to 30 s to learn of them.
            self._processes.stop("controller-manager")
            self._processes.start_again("controller-manager")
            self._wait_for_controllers()

    def remove_crd(self, name: str) -> None:
        """`name` is as in nimservices.apps.nvidia.com."""
        self.api.get(f"{crds.CRDS}/{name}")
        crds.remove(self.api, name)

    def add_simulated_nodes(self, count: int, profile: str = "h100-eks", gpus: int | None = None) -> list[str]:
        if not self._settings().control_plane_only:
            raise SandboxError("simulated nodes need a sandbox with the control plane only")
        return simulated.add_nodes(self.api, self._settings(), count, profiles.load_profile(profile, gpus))

    def _settings(self) -> Settings:
        if not self.state.marker.exists():
            raise SandboxError(f"no sandbox is up in {self.state.root}")
        return self.state.settings()

    def _start(self, profile: Profile, count: int) -> None:
        state, settings = self.state, self._settings()
        create_pki(state.pki)
        write_kubeconfig(state.kubeconfig, settings.host_url, state.pki)
        write_kubeconfig(state.inner_kubeconfig, settings.inner_url, state.pki)
        plane = ControlPlane(state, kubernetes_programs())
        if not settings.control_plane_only:
            self._start_hub()
        self._start_central("etcd", plane.etcd())
        self._start_central("api-server", plane.api_server())
        if not settings.control_plane_only:
            self._start_nodes(profile, count)
        wanted = crds.definitions("v1beta1", crds.REAL_CRDS if crds.REAL_CRDS.is_dir() else None)
        self._wait("the API server", lambda: self.api.text("/readyz"))
        if host_kernel_is_old():
            report_recent_kernel(self.api)
        state.api_ready.touch()
        crds.install(self.api, wanted)
        self._start_central("controller-manager", plane.controller_manager())
        self._start_central("scheduler", plane.scheduler())
        self._start_central("operators", python_module("sandbox.operators", state.root))
        if settings.control_plane_only:
            simulated.add_nodes(self.api, settings, count, profile)
        else:
            self._wait("the nodes to register", lambda: len(self.node_names()) == count)
            self._start_central("dns", plane.dns())
            self._start_central("proxy", plane.proxy())
            self._wait("the nodes to be ready", lambda: all(map(_takes_pods, self.api.list("/api/v1/nodes"))))
            self._dress(profile, self.node_names())
        self._wait_for_controllers()

    def _wait_for_controllers(self) -> None:
        """The garbage collector is the last to start. It shows itself by deleting an orphan."""
        namespace = "/api/v1/namespaces/default"
        self._wait("the controllers", lambda: self.api.get(f"{namespace}/serviceaccounts/default"))
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "absent", "uid": "absent"}
        orphan = self.api.create(
            f"{namespace}/configmaps", {"metadata": {"generateName": "orphan-", "ownerReferences": [owner]}}
        )
        self._wait(
            "garbage collection", lambda: not self.api.find(f"{namespace}/configmaps/{orphan['metadata']['name']}")
        )

    def _start_hub(self) -> None:
        hub = python_module("sandbox.hub", self.state.root, build_images(debian_tree()))
        with socket.create_server(("127.0.0.1", self._settings().host_port), backlog=1024) as listener:
            self._processes.start("hub", ["unshare", "--net", *hub], inherit=listener.fileno())
        self._wait("the hub", self.state.hub_ready.exists)

    def _hub_network(self) -> str:
        return f"/proc/{self._processes.pid('hub')}/ns/net"

    def _start_central(self, name: str, command: Command) -> None:
        enter = [] if self._settings().control_plane_only else ["nsenter", f"--net={self._hub_network()}"]
        self._processes.start(name, [*enter, *command])

    def _start_nodes(self, profile: Profile, count: int) -> None:
        programs, debian = kubernetes_programs(), debian_tree()
        images = build_images(debian)
        for index in range(1, count + 1):
            profiles.dress_files(self.state.node(node_name(index)), profile)
            launch_node(self.state, index, self._hub_network(), programs, debian, images)

    def _dress(self, profile: Profile, names: Sequence[str]) -> None:
        for name in names:
            if name in real_nodes(self.state):
                profiles.dress_files(self.state.node(name), profile)
            profiles.dress_node(self.api, name, profile)

    def _wait(self, what: str, condition: Callable[[], object]) -> None:
        def holds() -> object:
            self._processes.check_all_running()
            try:
                return condition()
            except ApiError:
                return False

        wait_until(what, holds, 240)


def _takes_pods(node: Object) -> bool:
    ready = any(c["type"] == "Ready" and c["status"] == "True" for c in node["status"].get("conditions", []))
    unwell = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
    return ready and not any(taint["key"] in unwell for taint in node["spec"].get("taints", []))
