"""Runs all_reduce_perf across nodes: sshd workers first, then a launcher once they all accept connections."""

from __future__ import annotations

import io
import time
from collections.abc import Iterable, Mapping, Sequence

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from ..cluster import diagnosis, evidence, permissions
from ..cluster.choice import Needs, like_nodes
from ..cluster.credentials import Credentials, secret
from ..cluster.kinds import DRA_GROUP, DRA_VERSIONS, Object
from ..cluster.manifests import literal, render
from ..cluster.nodes import GpuNode
from ..cluster.permissions import Permission
from ..cluster.pods import NO_MESH, gpus_on
from ..cluster.session import Session
from ..cluster.trial import SERVER, NodeSuspect, Trial
from ..errors import GateError
from ..measurement import Measurement
from ..results import nccl_measurement
from ..results.nccl import EVIDENCE_PATTERN, read_log
from . import launcher_log
from .benchmark import GpuBenchmark
from .fabric import GKE_NETWORKS, gke_annotations, read_fabric

LAUNCHER = "launcher"
COMPUTE_DOMAINS = ("resource.nvidia.com", ("v1beta1",), "computedomains")
CALIBRATED_NODES = 2
LOG_READS = 5
# How long the kubelet may take to report the worker whose death ended the run.
NEWS_OF_A_WORKER_S = 3.0


class Nccl(GpuBenchmark):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._fabric_name: str = self.workload["fabric"]
        self._fabric = read_fabric(self._fabric_name, self.request.params["gate"]["fabric"], self.workload)
        self.needs = Needs(self._fabric.resources, clique=self._fabric.compute_domain)

    def permissions(self) -> list[Permission]:
        needed = [*permissions.NCCL, *permissions.GPU_CLAIMS]
        if self._fabric.compute_domain:
            needed.append(Permission(permissions.WATCHED, COMPUTE_DOMAINS[2], COMPUTE_DOMAINS[0]))
        if self._fabric.gke_networks:
            needed.append(Permission("list", GKE_NETWORKS[2], GKE_NETWORKS[0], cluster_wide=True))
        return needed

    def prepare(self) -> None:
        session, fabric = self.session, self._fabric
        if fabric.compute_domain:
            kind = session.client.served(*COMPUTE_DOMAINS)
            if kind is None:
                raise GateError(
                    "The CRD computedomains.resource.nvidia.com is not installed; "
                    "multi-node NVLink needs the NVIDIA DRA driver."
                )
            session.custom_kinds.append(kind)
        if fabric.gke_networks:
            fabric.annotations = {**gke_annotations(session.client, fabric.gke_networks), **fabric.annotations}
        self._credentials = Credentials(session, [])
        session.shared.append(secret(f"{session.name}-ssh", _new_key_pair()))

    def choose(self, nodes: Iterable[GpuNode], passed_over: Mapping[str, str]) -> list[GpuNode]:
        step = self.request.step
        count = self.workload["nodes"] or step.settings.get("nccl-nodes", CALIBRATED_NODES)
        caps = {"gate_max_nodes": self.session.variables.max_nodes, "maxNodes": step.node_selection.get("maxNodes")}
        if count < CALIBRATED_NODES:
            raise GateError(f"An all-reduce between nodes needs at least two, not {count}.")
        for name, cap in caps.items():
            if cap and count > cap:
                raise GateError(f"The check needs {count} nodes, and {name} allows {cap}.")
        return like_nodes(nodes, count, self.needs, passed_over)

    def setup(self, nodes: Sequence[GpuNode]) -> Object:
        return {**super().setup(nodes), "fabric": self._fabric_name, "nccl_env": self._env()}

    def _env(self) -> dict[str, str]:
        env = {name: str(value) for name, value in self._fabric.env.items()}
        # Only INFO lines name the transport.
        subsystems = {"NCCL_DEBUG_SUBSYS": f"{env['NCCL_DEBUG_SUBSYS']},INIT"} if "NCCL_DEBUG_SUBSYS" in env else {}
        return {**env, **subsystems, "NCCL_DEBUG": "INFO"}

    def manifests(self, trial: Trial) -> list[Object]:
        fabric, first = self._fabric, trial.nodes[0]
        gpus = gpus_on(self.session.client, first, first.offered, trial.name)
        for resource, amount in fabric.resources.items():
            gpus.limits[resource] = first.amount(resource) if amount == "all" else int(amount)
        if fabric.compute_domain:
            gpus.claim_templates["imex"] = f"{trial.name}-imex"
        hosts = [f"{trial.name}-worker-{index}.{trial.name}" for index in range(len(trial.nodes))]
        exports = {"PATH": None, "LD_LIBRARY_PATH": None, **self._env()}
        arguments = [
            *("-np", len(hosts) * first.offered, *fabric.mpirun_args),
            *(part for name, value in exports.items() for part in ("-x", name if value is None else f"{name}={value}")),
            *(fabric.program, "-b", "1K", "-e", self.workload["max_size"], "-f", 2, "-g", 1, "-c", 1),
        ]
        tolerations = {str(entry): entry for node in trial.nodes for entry in node.tolerations}
        context = {
            **self.workload["values"],
            "name": trial.name,
            "trial_labels": trial.labels,
            "labels": trial.labels_for(SERVER),
            "launcher_labels": trial.labels_for(LAUNCHER),
            "fabric": fabric,
            "no_mesh": NO_MESH,
            "hostnames": [node.hostname for node in trial.nodes],
            "hostfile": "".join(f"{host} slots={first.offered}\n" for host in hosts),
            "tolerations": list(tolerations.values()),
            "resources": self.workload["resources"],
            "gpus": gpus,
            "credentials": self._credentials,
            "ssh_secret": f"{self.session.name}-ssh",
            "mpirun_arguments": list(map(literal, arguments)),
            "transport_lines": literal(EVIDENCE_PATTERN),
            "sidecars": [
                {**sidecar, "name": name, "restartPolicy": "Always"} for name, sidecar in fabric.sidecars.items()
            ],
        }
        return [*gpus.objects, *render(self.workload["template"], context)]

    def measure(self, trial: Trial) -> Measurement:
        *before, workers_job, launcher_job = self.manifests(trial)
        trial.say(f"starting {len(trial.nodes)} workers of {self._fabric.image} on the fabric {self._fabric_name}")
        trial.create(before)
        if self._fabric.compute_domain:
            self._await_channel(trial)
        trial.create([workers_job])
        self._await_preflights(trial)
        trial.wait("startup", lambda: sum(map(diagnosis.is_ready, trial.pods(SERVER))) == len(trial.nodes))
        workers = trial.pods(SERVER)

        trial.say("running all_reduce_perf")
        trial.create([launcher_job])
        launcher = trial.wait_until_started(LAUNCHER, 1)[0]

        def is_done() -> bool:
            trial.require_undisturbed(workers)
            return trial.ended(launcher) is not None

        trial.wait("nccl", is_done, progress=lambda: "".join(trial.last_lines(launcher, 1)))
        launcher = trial.ended(launcher) or launcher
        measurement = self._read(trial, launcher)
        if not diagnosis.has_succeeded(launcher) and not measurement.violations:
            measurement.errors.append("mpirun failed.")
        if measurement.errors:
            self.request.interrupts.sleep(NEWS_OF_A_WORKER_S)
            measurement.errors[-1] += trial.log_tail(launcher)
        trial.confirm_undisturbed(workers)
        return measurement

    def _await_preflights(self, trial: Trial) -> None:
        try:
            trial.wait_until_started(SERVER, len(trial.nodes))
        except NodeSuspect as error:
            # A file that is absent stops the pod before its preflight can speak.
            for preflight in self._fabric.preflights:
                if f"{preflight['file']} is not a file" in str(error):
                    raise NodeSuspect(f"Preflight failed. {preflight.get('advice', '')} {error}") from None
            raise

    def _await_channel(self, trial: Trial) -> None:
        client = self.session.client
        kind = client.served(DRA_GROUP, DRA_VERSIONS, "resourceclaimtemplates")
        silent = "The NVIDIA DRA driver has not acted on the ComputeDomain. Is it running?"
        if kind is None:
            raise GateError("The cluster does not serve resource.k8s.io, which a ComputeDomain needs.")
        path = kind.path(self.session.namespace, f"{trial.name}-imex")
        trial.wait("operator", lambda: client.find(path), progress=lambda: silent)

    def _read(self, trial: Trial, launcher: Object) -> Measurement:
        for _ in range(LOG_READS):  # a log can be empty just after its container exits
            shown = evidence.read_log(self.session.client, launcher)
            if launcher_log.is_whole(shown):
                break
            time.sleep(0.5)
        text, trial.files["all_reduce_perf.log"] = launcher_log.unpack(shown, launcher)
        return nccl_measurement.measure(
            read_log(io.BytesIO(text.encode())),
            self.request.step.check,
            ranks=sum(node.offered for node in trial.nodes),
            hosts=len(trial.nodes),
            own_run=True,
            rdma=self._fabric.rdma,
        )


def _new_key_pair() -> dict[str, str]:
    key = ed25519.Ed25519PrivateKey.generate()
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return {"key": private.decode(), "authorized_keys": f"{public.decode()}\n"}
