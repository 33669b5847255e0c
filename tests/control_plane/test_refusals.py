"""What stops a run before anything is deployed."""

import pytest
from support.playbooks import ROOT
from support.runs import DYNAMO, NCCL, NIM, overlay

from sandbox.crds import REAL_CRDS

pytestmark = pytest.mark.xdist_group("control-plane")
CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"


def refused(site, recipe, *phrases, status="error", **variables):
    run = site.validate(recipe, **variables).ended(status, *phrases)
    assert not run.evidence("manifests.yaml")
    return run


def test_an_absent_crd_is_an_error(new_site):
    site = new_site()
    try:
        for crd in (
            "nimservices.apps.nvidia.com",
            "dynamographdeployments.nvidia.com",
            "computedomains.resource.nvidia.com",
        ):
            site.sandbox.remove_crd(crd)
        refused(site, NIM, "nimservices.apps.nvidia.com", "not installed")
        refused(site, DYNAMO, "dynamographdeployments.nvidia.com", "not installed")
        site.sandbox.apply_profile("h100-gke")
        refused(site, "h100-gke-cos-inference-dynamo", "not installed", gate_node_selector={})
        site.sandbox.apply_profile("gb200-oke")
        refused(site, "gb200-oke-training", "computedomains", "not installed", gate_node_selector={})
    finally:
        site.sandbox.install_crds("v1beta1", REAL_CRDS if REAL_CRDS.is_dir() else None)


def test_missing_credentials_and_secrets(new_site):
    site = new_site()
    refused(site, NIM, "NGC_API_KEY", "ngc-api-secret", env={"NGC_API_KEY": ""})
    refused(site, DYNAMO, "my-token", env={"HF_TOKEN": ""}, dynamo_perf_hf_secret="my-token")
    refused(site, NCCL, "no Secret 'mirror'", "gate_pull_secrets", gate_pull_secrets="mirror")


def test_no_default_storage_class(new_site):
    site = new_site()
    name = "standard"
    site.api.patch(f"{CLASSES}/{name}", {"metadata": {"annotations": {DEFAULT_CLASS: "false"}}})
    try:
        refused(site, NIM, "no default storage class", "gate_cache_class")
    finally:
        site.api.patch(f"{CLASSES}/{name}", {"metadata": {"annotations": {DEFAULT_CLASS: "true"}}})


def test_nodes_that_exist_but_cannot_be_used_are_named(new_site):
    site = new_site(nodes=3)
    tainted, cordoned, busy = site.nodes
    site.patch_node(tainted, {"spec": {"taints": [{"key": "team", "value": "b", "effect": "NoSchedule"}]}})
    site.patch_node(cordoned, {"spec": {"unschedulable": True}})
    site.occupy(busy, 8)
    for recipe in (DYNAMO, NCCL):
        refused(
            site, recipe, "untolerated taint team=b", "gate_tolerations", f"{cordoned} is cordoned", f"{busy} is busy"
        )
    tolerations = [{"key": "team", "operator": "Exists"}]
    assert f"would use {tainted} (8 of 8" in site.validate(NIM, "--check", gate_tolerations=tolerations).output


@pytest.mark.parametrize(("gpus", "phrase"), [("7", "offers 7 GPUs"), ("0", "device plugin")])
def test_a_node_that_lacks_gpus_is_an_error_and_no_skip(new_site, gpus, phrase):
    site = new_site()
    status = {"allocatable": {"nvidia.com/gpu": gpus}, "capacity": {"nvidia.com/gpu": gpus}}
    site.api.patch(f"/api/v1/nodes/{site.nodes[1]}/status", {"status": status})
    refused(site, NCCL if gpus == "0" else NIM, site.nodes[1], phrase)


def test_readiness_names_the_node(new_site):
    site = new_site()
    site.api.patch(f"/api/v1/nodes/{site.nodes[1]}/status", {"status": {"nodeInfo": {"kernelVersion": "5.15.0-1-aws"}}})
    run = refused(site, NIM, site.nodes[1], "5.15.0", status="failed")
    assert run.check["status"] == "error"
    refused(site, "gb200-eks-inference", "The recipe is for gb200", "H100")


def test_gb200_inference_needs_no_fabric_and_one_node_skips_it(new_site):
    site = new_site(nodes=1, profile="gb200-eks")
    plain = site.validate("gb200-eks-inference").ended("passed")
    assert (plain.report["checks"], plain.report["measured"]) == ([], False)
    assert "no performance was measured" in plain.output.lower()
    opted_in = site.validate(next((ROOT / "examples/overlays").glob("gb200*"))).ended("passed", "needs two GPU nodes")
    assert list(opted_in.statuses.values()) == ["skipped", "skipped"]
    refused(site, "gb200-eks-training", "Nothing was measured")


def test_all_missing_permissions_are_listed(new_site):
    site = new_site()
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    site.api.delete(f"{rbac}/clusterrolebindings/{site.namespace}")
    site.api.delete(site.path("rolebindings/perfgate", rbac))
    refused(site, NIM, "list nodes across the cluster", "nimservices.apps.nvidia.com", "get pods/log")


def test_wrong_connections_are_refused_without_showing_credentials(new_site):
    site = new_site()
    refused(site, NIM, "has no context 'prod'", context="prod")
    by_token = {"K8S_AUTH_HOST": site.api.url, "K8S_AUTH_API_KEY": site.token}
    refused(site, NIM, "CERTIFICATE_VERIFY_FAILED", kubeconfig="", env=by_token)
    site.kubeconfig.write_text(f"users:\n- user: {{token: {site.token}\n")
    refused(site, NIM, "is not a usable kubeconfig")


def test_a_routing_mode_that_is_not_implemented(new_site):
    site = new_site()
    refused(site, overlay(site.folder, DYNAMO, {"inference-routing-mode": "gateway-epp"}), "gateway-epp")
    refused(site, DYNAMO, "'direct' is not implemented", dynamo_perf_routing_mode="direct")


@pytest.mark.parametrize(
    ("tasks", "phrase"),
    [("- debug: {msg: idle}", "ended without running perf_check"), ("- fail: {msg: broken}", "broken"), (None, "")],
)
def test_a_role_that_measures_nothing_cannot_pass(new_site, tasks, phrase):
    site = new_site()
    if tasks:
        (site.folder / "idle/tasks").mkdir(parents=True)
        (site.folder / "idle/tasks/main.yml").write_text(tasks)
    refused(site, NIM, phrase, gate_runtimes={"nim": {"role": str(site.folder / "idle")}})
