"""Process 1 of a node, in new mount, network, PID, UTS and IPC namespaces. Its end takes the whole node down."""

import ctypes
import os
import socket
import subprocess
import sys
from pathlib import Path

from . import cgroups, dra_plugin
from .errors import wait_until
from .layout import NODE_CACHE, NODE_STATE, State, node_address, node_gateway, node_name, pod_range
from .processes import INHERITED_FD, SYSTEM_PATH, run

CLONE_NEWCGROUP = 0x02000000
DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "kmsg")
# The kubelet sets these for the whole machine unless they already hold its values.
MACHINE_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
# The size that a node claims, so that requests fit as they would on a GPU server.
CPUS = 32
MEMORY_KIB = 1 << 30


def _bind(source: Path, target: Path | str) -> None:
    run("mount", "-n", "--rbind", source, target)


def _mount(kind: str, target: Path | str, options: str = "mode=755") -> None:
    run("mount", "-n", "-t", kind, "-o", options, kind, target)


def _write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def enter_cgroups(folders: list[str]) -> None:
    for folder in folders:
        Path(folder, "cgroup.procs").write_text("0")
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWCGROUP):
        raise OSError(ctypes.get_errno(), "cannot make a cgroup namespace")
    unified = cgroups.is_unified()
    _mount("sysfs", "/sys", "rw")
    cgroups.mount_own(unified)


def connect_to_hub(index: int) -> None:
    name, hub = node_name(index), f"/proc/1/fd/{INHERITED_FD}"
    own_side = f"""link set lo up
        link add eth0 type veth peer name {name} netns {hub}
        addr add {node_address(index)}/24 dev eth0
        link set eth0 up
        route add default via {node_gateway(index)}
    """
    hub_side = f"""addr add {node_gateway(index)}/24 dev {name}
        link set {name} up
        route add {pod_range(index)} via {node_address(index)}
    """
    run("ip", "-batch", "-", stdin=own_side)
    run("nsenter", f"--net={hub}", "ip", "-batch", "-", stdin=hub_side)
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")


def make_files_private(state: Path, cache: Path, name: str) -> None:
    """Give the node its own copy of each place that Kubernetes or a hardware profile writes to."""
    _mount("tmpfs", "/run")
    for source, target in ((state, NODE_STATE), (cache, NODE_CACHE)):
        target.mkdir(parents=True)
        _bind(source, target)
    own = State(NODE_STATE).node(name)
    _mount("tmpfs", "/var/lib", "mode=755,size=500g")
    for device in DEVICES:
        _bind(Path("/dev", device), _write(own / "host/dev" / device, ""))
    for place in ("dev", "home", "proc/driver", "var/log"):
        (own / "host" / place).mkdir(parents=True, exist_ok=True)
        _bind(own / "host" / place, f"/{place}")
    Path("/dev/pts").mkdir()
    _mount("devpts", "/dev/pts", "newinstance,ptmxmode=0666")
    Path("/dev/ptmx").symlink_to("pts/ptmx")
    _bind(own / "host/etc/os-release", "/etc/os-release")
    for setting, value in MACHINE_SYSCTLS.items():
        _bind(_write(Path("/run/sysctl", setting), f"{value}\n"), f"/proc/sys/{setting}")


def claim_server_size() -> None:
    memory = f"MemTotal: {MEMORY_KIB} kB\nMemFree: {MEMORY_KIB} kB\nSwapTotal: 0 kB\nSwapFree: 0 kB\n"
    _bind(_write(Path("/run/meminfo"), memory), "/proc/meminfo")
    _mount("tmpfs", "/sys/devices/system")
    numa_node = Path("/sys/devices/system/node/node0")
    _write(numa_node / "meminfo", memory)
    for cpu in range(CPUS):
        _write(numa_node / f"cpu{cpu}/topology/core_id", str(cpu))
        _write(numa_node / f"cpu{cpu}/topology/physical_package_id", "0")


def run_daemons(index: int, programs: Path, debian: Path) -> None:
    state, name = State(NODE_STATE), node_name(index)
    environment = {"PATH": f"{programs}:{debian}/usr/bin:{debian}/usr/sbin:{SYSTEM_PATH}", "GOGC": "300"}
    daemons = {}

    def start(*command: str) -> None:
        daemon = subprocess.Popen(command, env=environment, cwd="/")
        daemons[daemon.pid] = daemon

    start("containerd", f"--config={state.node(name) / 'containerd.toml'}", "--log-level=warn")
    for driver in (dra_plugin.GPU_DRIVER, dra_plugin.IMEX_DRIVER):
        dra_plugin.serve(driver, Path("/var/lib/kubelet"))
    wait_until("containerd", Path("/run/containerd/containerd.sock").exists)
    wait_until("the API server", state.api_ready.exists)
    start(
        "kubelet",
        f"--config={state.node(name) / 'kubelet.json'}",
        f"--kubeconfig={state.inner_kubeconfig}",
        f"--node-ip={node_address(index)}",
        "--housekeeping-interval=60s",
    )
    while (ended := os.wait()[0]) not in daemons:
        pass
    sys.exit(f"{daemons[ended].args!r} ended")


def main(state: Path, cache: Path, index: int, programs: Path, debian: Path) -> None:
    if os.getpid() != 1:
        sys.exit("a node must start in namespaces of its own")
    name = node_name(index)
    os.umask(0o022)
    socket.sethostname(name)
    enter_cgroups((State(state).cgroups / name).read_text().splitlines())
    connect_to_hub(index)
    make_files_private(state, cache, name)
    claim_server_size()
    run("mount", "-n", "--make-rshared", "/")
    run_daemons(index, programs, debian)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]), Path(sys.argv[5]))
