"""Runs whose load pods a simulated kubelet plays, with chosen results."""

import json

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.checks.load_job import REMINDER_ANNOTATION, SPEC_ANNOTATION
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.pod import RESULT_PREFIX
from support.runs import NIM

from sandbox.simulated import Outcome, SimulatedKubelet

pytestmark = pytest.mark.xdist_group("control-plane")


def speeds(per_gpu):
    return {"inference-throughput": 8 * per_gpu, "inference-throughput-per-gpu": per_gpu}


def finished(per_gpu, **details):
    metrics = {**speeds(per_gpu), "inference-ttft-p99": 100, "inference-error-rate": 0}
    return Outcome("Succeeded", f"{RESULT_PREFIX}{json.dumps({'metrics': metrics, 'details': details})}\n")


def test_a_kubelet_that_misses_the_order_to_start_is_reminded(new_site):
    site = new_site(nodes=1)

    def simulate(pod):
        return finished(4000) if REMINDER_ANNOTATION in pod["metadata"].get("annotations", {}) else Outcome()

    with SimulatedKubelet(site.sandbox.state, simulate):
        site.validate(NIM, gate_cache=False, gate_timeout_first_reply=1, gate_timeout_load=1).ended("passed")


@pytest.mark.parametrize(
    ("without_lag", "status", "node_status"), [(3800, "error", "inconclusive"), (3550, "failed", "failed")]
)
def test_a_node_is_not_blamed_for_its_load_generators_delay(new_site, without_lag, status, node_status):
    site = new_site(nodes=4)
    slow = site.nodes[2]

    def simulate(pod):
        if SPEC_ANNOTATION not in pod["metadata"].get("annotations", {}):
            return Outcome()
        return finished(3500, without_lag=speeds(without_lag)) if pod["spec"]["nodeName"] == slow else finished(4000)

    with SimulatedKubelet(site.sandbox.state, simulate):
        run = site.validate(NIM, gate_scope="fleet", gate_cache=False).ended(status, slow, "peers")
    statuses = {row["name"]: row["status"] for row in run.check["fleet"]["nodes"]}
    assert statuses == {node: node_status if node == slow else "passed" for node in site.nodes}
