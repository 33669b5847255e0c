"""The controller on large clusters: a real control plane with simulated nodes, and a kubelet that runs nothing.

Figures are for the whole ansible-playbook, start-up included. The control plane shares this machine's cores, so the
wall time of a fleet run is mostly its work, and the CPU time is the controller's own.
"""

import json
import random
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from ansible_collections.perfgate.gpu.plugins.module_utils.checks import launcher_log
from ansible_collections.perfgate.gpu.plugins.module_utils.checks.load_job import SPEC_ANNOTATION
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.pod import RESULT_PREFIX

from sandbox.api import Object
from sandbox.cluster import Sandbox
from sandbox.simulated import Outcome, SimulatedKubelet

from .playbook import nccl_log, run_playbook

NIM, NCCL = "h100-eks-ubuntu-inference-nim", "h100-eks-training"
NODES, PODS_PER_NODE, GPUS = 1000, 20, 8
FLEETS = (64, 128, 256, 512)


@contextmanager
def control_plane(nodes: int) -> Iterator[tuple[Sandbox, Path]]:
    with tempfile.TemporaryDirectory() as folder:
        sandbox = Sandbox(Path(folder, "state"))
        sandbox.up(nodes=nodes, control_plane_only=True)
        try:
            yield sandbox, Path(folder)
        finally:
            sandbox.down()


def add_pod(sandbox: Sandbox, node: str, gpus: int) -> None:
    """About 5 kB as the API server returns it, like a real pod."""
    env = [{"name": f"SETTING_{index}", "value": "x" * 40} for index in range(20)]
    container = {"name": "main", "image": "none", "env": env, "resources": {"limits": {"nvidia.com/gpu": gpus}}}
    pod = {"metadata": {"generateName": "other-"}, "spec": {"nodeName": node, "containers": [container]}}
    sandbox.api.create("/api/v1/namespaces/default/pods", pod)


def time_the_plan(sandbox: Sandbox, case: str) -> None:
    cost = run_playbook("validate.yml", {"recipe": NIM, "kubeconfig": sandbox.kubeconfig}, "--check")
    print(f"--check on {case}: {cost.wall_s:.1f} s, {cost.cpu_s:.1f} s CPU, {cost.peak_mb:.0f} MB", flush=True)


def node_choice() -> None:
    with control_plane(1) as (sandbox, _):
        time_the_plan(sandbox, "one node, which leaves nothing to choose")
    with control_plane(NODES) as (sandbox, _), ThreadPoolExecutor(4) as pool:
        names = sandbox.node_names()
        list(pool.map(lambda node: add_pod(sandbox, node, 0), names * (PODS_PER_NODE - 1)))
        for case, busy in (("half of the nodes idle", names[::2]), ("no node idle, so every pod is read", names[1::2])):
            list(pool.map(lambda node: add_pod(sandbox, node, 1), busy))
            time_the_plan(sandbox, f"{NODES} nodes, {case}")


def simulate(pod: Object) -> Outcome:
    part = pod["metadata"]["labels"].get("perfgate.gpu/part")
    noise = random.Random(pod["metadata"]["name"]).gauss(1, 0.02)
    if part == "download":
        return Outcome("Succeeded")
    if part == "launcher":
        terms = pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        hosts = terms["nodeSelectorTerms"][0]["matchExpressions"][0]["values"]
        return Outcome("Succeeded", launcher_log.BEGIN + nccl_log(hosts, GPUS, 400 * noise) + launcher_log.END)
    if SPEC_ANNOTATION in pod["metadata"].get("annotations", {}):
        speeds = {"inference-throughput": 32000 * noise, "inference-throughput-per-gpu": 32000 / GPUS * noise}
        metrics = {**speeds, "inference-ttft-p99": 100, "inference-error-rate": 0}
        return Outcome("Succeeded", f"{RESULT_PREFIX}{json.dumps({'metrics': metrics})}\n")
    return Outcome()


def fleet(nodes: int) -> None:
    with control_plane(nodes) as (sandbox, folder), SimulatedKubelet(sandbox.state, simulate):
        for recipe in (NCCL, NIM):
            variables = {"recipe": recipe, "kubeconfig": sandbox.kubeconfig, "gate_report_dir": folder / recipe}
            cost = run_playbook("validate.yml", {**variables, "gate_scope": "fleet"})
            stages = json.loads((folder / recipe / "report.json").read_bytes())["checks"][0]["stages"]
            rounds = ", ".join(f"{stage['name']} {stage['seconds']:.0f} s" for stage in stages)
            print(
                f"fleet of {nodes}, {recipe}: {cost.cpu_s:.1f} s CPU, {cost.peak_mb:.0f} MB; wall: {rounds}", flush=True
            )


if __name__ == "__main__":
    sizes = [int(argument) for argument in sys.argv[1:]]
    if not sizes:
        node_choice()
    for size in sizes or FLEETS:
        fleet(size)
