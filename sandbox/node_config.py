"""The configuration files of one node's kubelet, containerd and pod network. Paths are as the node sees them."""

import json
from pathlib import Path

from .images import PAUSE_IMAGE
from .layout import HUB_ADDRESS, NODE_STATE, REGISTRY_PORT, State, node_name, pod_range
from .profiles import GPU_TAINT
from .rootfs import BASE
from .standins.surroundings import EXCHANGE, FAULTS, NODE

CONTAINERD = """\
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "{pause}"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true
  registry.config_path = "{folder}/registries"
  cni.bin_dir = "{debian}/usr/lib/cni"
  cni.conf_dir = "{folder}/cni"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  base_runtime_spec = "{folder}/container.json"
"""
DEFAULT_CAPABILITIES = (
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID "
    "SYS_CHROOT"
)
DEFAULT_MOUNTS = (
    ("/proc", "proc", "nosuid,noexec,nodev"),
    ("/dev", "tmpfs", "nosuid,strictatime,mode=755,size=65536k"),
    ("/dev/pts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620,gid=5"),
    ("/dev/mqueue", "mqueue", "nosuid,noexec,nodev"),
    ("/sys", "sysfs", "nosuid,noexec,nodev,ro"),
)


def write_node_config(folder: Path, index: int, debian: Path, images: Path) -> None:
    seen = State(NODE_STATE)
    own = seen.node(node_name(index))
    binds = [
        (images / "base", BASE, "ro"),
        (seen.faults, FAULTS, "ro"),
        (own / "facts", NODE, "ro"),
        (seen.exchange, EXCHANGE, "rw"),
    ]
    mirror = f"http://{HUB_ADDRESS}:{REGISTRY_PORT}"
    files = {
        "containerd.toml": CONTAINERD.format(pause=PAUSE_IMAGE, folder=own, debian=debian),
        "container.json": json.dumps(_container_defaults(binds)),
        "registries/_default/hosts.toml": f'server = "{mirror}"\n[host."{mirror}"]\n',
        "cni/pods.conflist": json.dumps(_pod_network(index)),
        "kubelet.json": json.dumps(_kubelet(seen)),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _container_defaults(binds: list[tuple[Path, str, str]]) -> dict[str, object]:
    """containerd's usual OCI defaults, plus the sandbox's folders in every container."""
    capabilities = [f"CAP_{name}" for name in DEFAULT_CAPABILITIES.split()]
    mounts = [
        {"destination": place, "type": kind, "source": kind, "options": options.split(",")}
        for place, kind, options in DEFAULT_MOUNTS
    ] + [
        {"destination": place, "type": "bind", "source": str(source), "options": ["rbind", "rprivate", mode]}
        for source, place, mode in binds
    ]
    return {
        "ociVersion": "1.0.2",
        "root": {"path": "rootfs"},
        "process": {"cwd": "/", "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), capabilities)},
        "mounts": mounts,
        "linux": {
            "namespaces": [{"type": kind} for kind in ("pid", "ipc", "uts", "mount", "network")],
            "resources": {"devices": [{"allow": False, "access": "rwm"}]},
        },
    }


def _pod_network(index: int) -> dict[str, object]:
    addresses = {"type": "host-local", "subnet": pod_range(index), "routes": [{"dst": "0.0.0.0/0"}]}
    return {"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": addresses}]}


def _kubelet(state: State) -> dict[str, object]:
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": str(state.pki / "ca.crt")}},
        "tlsCertFile": str(state.pki / "server.crt"),
        "tlsPrivateKeyFile": str(state.pki / "server.key"),
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "cgroupDriver": "cgroupfs",
        # Containers keep their own limits. A cgroup for all pods would name CPUs that the node only claims to have.
        "cgroupsPerQOS": False,
        "enforceNodeAllocatable": [],
        "failCgroupV1": False,
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "clusterDNS": [HUB_ADDRESS],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
        "makeIPTablesUtilChains": False,
        "volumePluginDir": "/var/lib/kubelet/volumeplugins",
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "100Mi"},
        "serializeImagePulls": False,
        "registryPullQPS": 0,
        "nodeStatusUpdateFrequency": "4s",
        "nodeStatusReportFrequency": "5m",
        "nodeLeaseDurationSeconds": 16,  # Renewed every quarter of this, well inside the grace period.
        "registerWithTaints": [GPU_TAINT],
    }
