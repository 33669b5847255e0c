"""Command lines of the cluster's central daemons."""

import random
import socket
from pathlib import Path
from urllib.parse import urlsplit

from .kernel import POLICY_FLAGS, host_kernel_is_old
from .layout import HUB_ADDRESS, SERVICE_RANGE, State, node_name
from .processes import Command

FAST_CLIENT = ("--leader-elect=false", "--secure-port=0", "--kube-api-qps=2000", "--kube-api-burst=4000")
UNUSED_CONTROLLERS = (
    "certificatesigningrequest-approving-controller",
    "certificatesigningrequest-cleaner-controller",
    "certificatesigningrequest-signing-controller",
    "horizontal-pod-autoscaler-controller",
    "ttl-controller",
)
COREFILE = """\
cluster.local {{
  bind {address}
  kubernetes {{
    kubeconfig "{kubeconfig}" sandbox
    pods insecure
  }}
}}
. {{
  bind {address}
  template ANY ANY {{
    rcode NXDOMAIN
  }}
}}
"""


def free_port() -> int:
    """A free loopback port below the range that outgoing connections take, so that it stays free over a restart."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


class ControlPlane:
    def __init__(self, state: State, programs: Path) -> None:
        self._state = state
        self._programs = programs
        self._settings = state.settings()
        self._etcd_url = f"http://127.0.0.1:{free_port()}"
        self._kubeconfig = f"--kubeconfig={state.inner_kubeconfig}"

    def etcd(self) -> Command:
        peer = f"http://127.0.0.1:{free_port()}"
        return [
            self._programs / "etcd",
            f"--data-dir={self._state.root / 'etcd'}",
            f"--listen-client-urls={self._etcd_url}",
            f"--advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        ]

    def api_server(self) -> Command:
        pki, url = self._state.pki, urlsplit(self._settings.inner_url)
        without_kubelets = ["--endpoint-reconciler-type=none", "--disable-admission-plugins=TaintNodesByCondition"]
        return [
            self._programs / "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            f"--bind-address={url.hostname}",
            f"--advertise-address={url.hostname}",
            f"--secure-port={url.port}",
            f"--tls-cert-file={pki / 'server.crt'}",
            f"--tls-private-key-file={pki / 'server.key'}",
            f"--client-ca-file={pki / 'ca.crt'}",
            f"--kubelet-client-certificate={pki / 'admin.crt'}",
            f"--kubelet-client-key={pki / 'admin.key'}",
            f"--service-account-key-file={pki / 'tokens.key'}",
            f"--service-account-signing-key-file={pki / 'tokens.key'}",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-cluster-ip-range={SERVICE_RANGE}",
            "--kubelet-preferred-address-types=InternalIP",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            "--profiling=false",
            # It needs a newer etcd. With it on, a watch that names no version fails after 3 s.
            "--feature-gates=WatchList=false",
            *(POLICY_FLAGS if host_kernel_is_old() else []),
            *(without_kubelets if self._settings.control_plane_only else []),
        ]

    def controller_manager(self) -> Command:
        unused = [*UNUSED_CONTROLLERS, *(["node-lifecycle-controller"] if self._settings.control_plane_only else [])]
        return [
            self._programs / "kube-controller-manager",
            self._kubeconfig,
            *FAST_CLIENT,
            f"--controllers=*,-{',-'.join(unused)}",
            f"--service-account-private-key-file={self._state.pki / 'tokens.key'}",
            f"--root-ca-file={self._state.pki / 'ca.crt'}",
            f"--flex-volume-plugin-dir={self._state.root / 'flex'}",
            "--node-monitor-grace-period=20s",
            "--node-monitor-period=2s",
            "--pvclaimbinder-sync-period=2s",
        ]

    def scheduler(self) -> Command:
        # A pod whose wake-up event was missed would otherwise wait five minutes.
        retry = "--pod-max-in-unschedulable-pods-duration=5s"
        return [self._programs / "kube-scheduler", self._kubeconfig, *FAST_CLIENT, retry]

    def proxy(self) -> Command:
        """One kube-proxy serves every node, since all their traffic crosses the hub."""
        return [
            self._programs / "kube-proxy",
            self._kubeconfig,
            f"--hostname-override={node_name(1)}",
            "--proxy-mode=iptables",
            "--masquerade-all",  # Or a pod would answer a neighbour directly, past the hub's translation.
            "--iptables-min-sync-period=200ms",
            "--oom-score-adj=0",
            # Zero leaves the host's connection tracking as it is.
            "--conntrack-max-per-core=0",
            "--conntrack-tcp-timeout-established=0",
            "--conntrack-tcp-timeout-close-wait=0",
        ]

    def dns(self) -> Command:
        corefile = self._state.root / "Corefile"
        corefile.write_text(COREFILE.format(address=HUB_ADDRESS, kubeconfig=self._state.inner_kubeconfig))
        return [self._programs / "coredns", "-conf", corefile]
