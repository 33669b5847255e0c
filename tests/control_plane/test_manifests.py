"""The API server, with the operators' real CRDs where they are at hand, accepts every manifest and drops no field."""

import json

import pytest
from support.runs import DYNAMO, NCCL, NIM

from sandbox.crds import REAL_CRDS

pytestmark = pytest.mark.xdist_group("control-plane")
TRICKY = 'a: b\n- {{ 1 + 1 }} $(HOME) "é" 😀 __value_0__'
RESOURCES = {"requests": {"cpu": 2, "memory": "8Gi"}, "limits": {"memory": "16Gi"}}
FABRICS = ["efa", "efa-gb200", "nvls", "infiniband", "tcpxo", "generic"]
PROFILES = {"efa-gb200": "gb200-eks", "nvls": "gb200-eks", "infiniband": "h100-aks", "tcpxo": "h100-gke"}


def planned(site, role, cases):
    """Runs the role alone in check mode, once for each set of variables, and returns each run's manifests."""
    saved = site.folder / "manifests.json"
    tasks = [
        task
        for case in cases
        for task in (
            {"include_role": {"name": f"perfgate.gpu.{role}"}, "vars": case},
            {"set_fact": {"seen": f"{{{{ seen | default([]) + [{role}_result.manifests] }}}}"}},
        )
    ]
    tasks.append({"copy": {"dest": str(saved), "content": "{{ seen | to_json }}"}, "check_mode": False})
    playbook = site.folder / "play.json"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    run = site.validate("", "--check", playbook=playbook, env={"TRICKY": TRICKY})
    assert run.code == 0, run.output
    assert not site.caches()
    return json.loads(saved.read_text())


def dropped(sent, stored, path=""):
    if isinstance(sent, dict) and isinstance(stored, dict):
        return [lost for key, value in sent.items() for lost in dropped(value, stored.get(key), f"{path}.{key}")]
    if isinstance(sent, list) and isinstance(stored, list) and len(sent) == len(stored):
        return [lost for pair in zip(sent, stored, strict=True) for lost in dropped(*pair, f"{path}[]")]
    return [] if sent == stored else [path]


def assert_read_back_whole(site, manifests, kind):
    (item,) = (item for item in manifests if item["kind"] == kind)
    site.set_faults(operator_off=True)
    path = site.path(f"{kind.lower()}s", f"/apis/{item['apiVersion']}")
    site.api.create(f"{path}?fieldValidation=Strict", item)
    assert dropped(item, site.api.get(f"{path}/{item['metadata']['name']}")) == []
    site.api.delete(path)
    return item


@pytest.mark.parametrize(
    ("role", "kind", "version"),
    [
        ("nim_perf", "NIMService", "v1beta1"),
        ("dynamo_perf", "DynamoGraphDeployment", "v1beta1"),
        ("dynamo_perf", "DynamoGraphDeployment", "v1alpha1"),
    ],
)
def test_inference_manifests(new_site, role, kind, version):
    site, real = new_site(), REAL_CRDS if REAL_CRDS.is_dir() else None
    site.sandbox.use_dra(site.nodes[1])
    overrides = {
        f"{role}_env": {"NOTE": "{{ lookup('env', 'TRICKY') }}", "COUNT": 3},
        f"{role}_resources": RESOURCES,
        f"{role}_queue": "research",
        "nim_perf_scheduler": "kai-scheduler",
        "dynamo_perf_frontend_resources": RESOURCES,
        "dynamo_perf_routing_mode": "kv",
    }
    cases = [{"gate_nodes": site.nodes[:1]}, {"gate_nodes": site.nodes[1:], "gate_cache": False, **overrides}]
    site.sandbox.install_crds(version, real)
    try:
        plain, overridden = (assert_read_back_whole(site, each, kind) for each in planned(site, role, cases))
    finally:
        site.sandbox.install_crds("v1beta1", real)
    assert "perfgate-cache-" in json.dumps(plain)
    assert "resourceClaimTemplateName" in json.dumps(overridden)
    env = overridden["spec"].get("env") or overridden["spec"]["envs"]
    assert env[:2] == [{"name": "NOTE", "value": TRICKY.replace("$", "$$")}, {"name": "COUNT", "value": "3"}]


def test_every_fabrics_manifests(new_site):
    site = new_site(nodes=2 * len(FABRICS))
    cases = []
    for index, fabric in enumerate(FABRICS):
        nodes = site.nodes[2 * index : 2 * index + 2]
        site.sandbox.apply_profile(PROFILES.get(fabric, "h100-eks"), nodes)
        cases.append({"nccl_perf_fabric": fabric, "gate_nodes": nodes})
    cases[-1] |= {"nccl_perf_rdma_resources": {"vpc.amazonaws.com/efa": 2}, "nccl_perf_env": {"NCCL_DEBUG": "WARN"}}
    site.variables = lambda original=site.variables, **more: {**original(**more), "gate_node_selector": {}}
    by_fabric = dict(zip(FABRICS, planned(site, "nccl_perf", cases), strict=True))

    def worker(fabric):
        return by_fabric[fabric][-2]["spec"]["template"]

    def limits(fabric):
        return worker(fabric)["spec"]["containers"][0]["resources"]["limits"]

    assert limits("efa") == {"nvidia.com/gpu": 8, "vpc.amazonaws.com/efa": 32}
    assert limits("infiniband")["rdma/hca_shared_devices_a"] == 1
    assert limits("generic")["vpc.amazonaws.com/efa"] == 2
    assert len(json.loads(worker("tcpxo")["metadata"]["annotations"]["networking.gke.io/interfaces"])) == 9
    assert_read_back_whole(site, by_fabric["nvls"], "ComputeDomain")
    for manifests in by_fabric.values():
        assert "NCCL_DEBUG=INFO" in manifests[-1]["spec"]["template"]["spec"]["containers"][0]["command"]
        (policy,) = (item["spec"] for item in manifests if item["kind"] == "NetworkPolicy")
        assert policy["ingress"] == [{"from": [{"podSelector": policy["podSelector"]}]}]


def test_check_mode_shows_the_plan_and_changes_nothing(new_site, tmp_path_factory):
    site = new_site(nodes=7)
    scratch = tmp_path_factory.mktemp("t")  # short, as Ansible puts a socket there
    by_certificate = {"kubeconfig": site.sandbox.kubeconfig, "env": {"TMPDIR": str(scratch)}}
    run = site.validate(NIM, "--check", gate_namespace="not-yet", **by_certificate)
    assert run.code == 0, run.output
    assert not list(scratch.iterdir()), "the kubeconfig's private key was left on disk"
    assert "NIMService/pg-" in run.output
    assert not site.api.find("/api/v1/namespaces/not-yet")
    assert not run.folder.exists()

    fleet = site.validate(NCCL, "--check", gate_scope="fleet", gate_max_nodes=4).output
    assert "would test 7 nodes with 56 GPUs, at most 4 nodes and 32 GPUs at once" in fleet
    assert "round 1: 3 pairs in 2 batch(es)" in fleet

    misspelt = site.validate(DYNAMO, "--check", gate_tolerations=[{"key": "a", "operater": "Exists"}])
    assert misspelt.code != 0
    assert "operater" in misspelt.output
