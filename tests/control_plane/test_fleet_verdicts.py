"""Fleet verdicts on chosen measurements, which a simulated kubelet hands back as the load pods' logs."""

import json

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.checks.load_job import SPEC_ANNOTATION
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen.pod import RESULT_PREFIX
from support.runs import NIM

from sandbox.simulated import Outcome, SimulatedKubelet

pytestmark = pytest.mark.xdist_group("control-plane")


def speeds(per_gpu):
    return {"inference-throughput": 8 * per_gpu, "inference-throughput-per-gpu": per_gpu}


@pytest.mark.parametrize(
    ("without_lag", "status", "node_status"), [(3800, "error", "inconclusive"), (3550, "failed", "failed")]
)
def test_a_node_is_not_blamed_for_its_load_generators_delay(new_site, without_lag, status, node_status):
    site = new_site(nodes=4)
    slow = site.nodes[2]

    def simulate(pod):
        if SPEC_ANNOTATION not in pod["metadata"].get("annotations", {}):
            return Outcome()
        late = pod["spec"]["nodeName"] == slow
        metrics = {**speeds(3500 if late else 4000), "inference-ttft-p99": 100, "inference-error-rate": 0}
        result = {"metrics": metrics, "details": {"without_lag": speeds(without_lag) if late else {}}}
        return Outcome("Succeeded", f"{RESULT_PREFIX}{json.dumps(result)}\n")

    with SimulatedKubelet(site.sandbox.state, simulate):
        run = site.validate(NIM, gate_scope="fleet", gate_cache=False).ended(status, slow, "peers")
    statuses = {row["name"]: row["status"] for row in run.check["fleet"]["nodes"]}
    assert statuses == {node: node_status if node == slow else "passed" for node in site.nodes}
