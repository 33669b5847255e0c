"""NIM and Dynamo, from the recipe to the verdict, on real containers."""

import json

import pytest
import yaml
from support.playbooks import ROOT, run_playbook
from support.runs import DYNAMO, NIM, eventually, overlay
from support.site import LIGHT_LOAD, NGC_KEY
from support.sites import own_cluster

from sandbox.crds import REAL_CRDS

GKE_DYNAMO = "h100-gke-cos-inference-dynamo"
SHIPPED = [(NIM, "h100-eks"), (DYNAMO, "h100-eks"), (GKE_DYNAMO, "h100-gke")]
both_runtimes = pytest.mark.parametrize("runtime", ["nim", "dynamo"])


def manifest(run, kind):
    return next(item for item in yaml.safe_load_all(run.evidence("manifests.yaml")) if item["kind"] == kind)


@pytest.mark.quiet
def test_the_shipped_gke_recipe_passes(new_site):
    """Molecule runs the two EKS recipes."""
    site = new_site(profile="h100-gke", gpus=8)
    run = site.validate(GKE_DYNAMO).ended("passed")
    assert run.check["setup"]["routing_mode"] == "least-loaded"
    assert run.check["details"]["load"].items() >= {"model": "Qwen/Qwen3-0.6B", "concurrency": 128}.items()
    assert "nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.2.1" in run.check["images"]
    assert (
        manifest(run, "DynamoGraphDeployment")["metadata"]["annotations"]["nvidia.com/kai-scheduler-queue"] == "dynamo"
    )


@pytest.mark.parametrize(("recipe", "profile"), SHIPPED)
def test_a_slow_server_fails_the_shipped_limits(new_site, recipe, profile):
    site = new_site(profile=profile)
    site.set_faults(slowdown=60)
    shorter = overlay(site.folder, recipe, {"inference-requests": 16, "inference-output-tokens": 4})
    run = site.validate(shorter).ended("failed", "inference-throughput is", "inference-ttft-p99 is")
    assert {verdict["source"] for verdict in run.check["constraints"]} == {recipe, "default"}


def test_a_recipe_that_aicr_wrote_reaches_a_verdict(new_site, shared_data):
    site = new_site(profile="h100-gke")
    site.set_faults(slowdown=6)
    run = site.validate(shared_data / "recipe-results/h100-gke-cos-inference-dynamo.yaml")
    run.ended("failed", "inference-throughput is")
    assert run.check["details"]["load"]["model"] == "Qwen/Qwen3-8B"
    assert sorted(run.report["phases_not_run"]) == ["conformance", "deployment"]


@both_runtimes
def test_free_gpus_are_used_and_the_cache_is_reused(new_site, runtime):
    site = new_site(nodes=2, gpus=3)
    site.occupy(site.nodes[0], 2)
    site.occupy(site.nodes[1], 1)
    recipe = site.light(runtime, {"inference-throughput": ">= 30"})
    site.set_faults(log_secrets=True)
    first = site.validate(recipe, "-vvvv").ended("passed")
    assert (first.check["nodes"], first.check["setup"]["gpus"]) == ([site.nodes[1]], 2)
    assert next(v["limit"] for v in first.check["constraints"] if v["name"] == "inference-throughput") == pytest.approx(
        20
    )
    assert "********" in first.evidence("*.log")
    assert "Scheduled" in first.evidence("events.txt")

    site.set_faults(download_fails=True)
    second = site.validate(recipe).ended("passed")
    assert "in the cache already" in second.evidence("*.download.log")
    assert len(site.caches()) == 1


@both_runtimes
def test_gpus_are_claimed_by_dra(new_site, runtime):
    site = new_site(gpus=2)
    site.sandbox.use_dra(site.nodes[0])
    run = site.validate(site.light(runtime), gate_cache=False).ended("passed")
    assert run.check["setup"].items() >= {"allocation": "dra", "gpus": 2}.items()
    pods = [item for item in json.loads(run.evidence("states.json")) if "resourceClaims" in item["spec"]]
    assert len(pods) == 2
    assert not site.caches()


@own_cluster
def test_dynamo_runs_where_only_v1alpha1_is_served(new_site):
    site = new_site()
    real = REAL_CRDS if REAL_CRDS.is_dir() else None
    site.sandbox.install_crds("v1alpha1", real)
    try:
        run = site.validate(site.light("dynamo")).ended("passed")
    finally:
        site.sandbox.install_crds("v1beta1", real)
    assert manifest(run, "DynamoGraphDeployment")["apiVersion"] == "nvidia.com/v1alpha1"
    assert run.check["setup"]["routing_mode"] == "round-robin"
    assert "nvcr.io/nvidia/ai-dynamo/vllm-runtime:1.0.2" in run.check["images"]


def test_the_cache_is_bounded_and_nim_takes_any_model_and_an_existing_secret(new_site):
    site = new_site()
    secret = {"metadata": {"name": "ngc-api-secret"}, "stringData": {"NGC_API_KEY": NGC_KEY}}
    site.api.create(site.path("secrets"), secret)
    site.set_faults(log_secrets=True)
    site.validate(site.light("nim"), gate_cache_max_volumes=1, env={"NGC_API_KEY": ""}).ended("passed")
    before = site.caches()
    other = site.light("nim", {"inference-model": "Qwen/Qwen3-0.6B"})
    run = site.validate(other, gate_cache_max_volumes=1).ended("passed")
    assert "nvcr.io/nim/nvidia/llm-nim:1.12" in run.check["images"]
    assert len(site.caches()) == 1
    assert site.caches() != before
    assert site.api.find(site.path("secrets/ngc-api-secret"))


def test_a_kept_workload_is_measured_as_a_service_and_then_cleaned_up(new_site):
    site = new_site()
    recipe = site.light("nim")
    kept = site.start(recipe, gate_keep="true", gate_keep_for="10m").finish().ended("passed")
    assert "kept" in kept.output
    (service,) = site.api.list(site.path("services"))
    before = site.left()

    # The load pod has to meet the strictest level. The server is running already, so it is not held to it.
    restricted = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    site.api.patch(f"/api/v1/namespaces/{site.namespace}", restricted)
    target = f"{site.namespace}/{service['metadata']['name']}"
    run = site.start(recipe, "-vvvv", gate_service=target, env={"PERFGATE_API_KEY": "canary-51c0de"}).finish()
    assert run.ended("passed").check["nodes"] == site.nodes
    assert "canary-51c0de" not in run.output + run.evidence("*.*")
    eventually(lambda: site.left() == before)

    site.api.create(site.path("configmaps"), {"metadata": {"name": "perfgate-cache-of-my-own"}})
    cleanup = site.variables(gate_cleanup_cache=True)
    assert "Would remove NIMService/" in run_playbook("perfgate.gpu.cleanup", cleanup, "--check").stdout
    assert site.left() == before
    done = run_playbook("perfgate.gpu.cleanup", cleanup)
    assert done.returncode == 0, done.stdout
    assert not site.pods()
    assert not site.caches()
    eventually(lambda: not site.left())
    assert site.api.find(site.path("configmaps/perfgate-cache-of-my-own"))


def test_a_runtime_is_added_from_outside_the_collection(new_site):
    site = new_site()
    examples = ROOT / "examples"
    recipe = overlay(site.folder, "h100-eks-ubuntu-inference", LIGHT_LOAD, checks=["inference-perf"])
    document = json.loads(recipe.read_text())
    document["spec"]["componentRefs"] = [{"name": "vllm"}]
    recipe.write_text(json.dumps(document))
    run = site.validate(
        recipe,
        env={"ANSIBLE_ROLES_PATH": str(examples / "roles")},
        kubeconfig=site.sandbox.kubeconfig,
        gate_runtimes={"vllm": {"check": "inference-perf", "component": "vllm", "role": "vllm_perf"}},
        vllm_perf_image="nvcr.io/nim/meta/llama-3.2-1b-instruct:1.12.0",
        vllm_perf_args=[],
        vllm_perf_env={"NGC_API_KEY": "the stand-in wants one"},
    )
    assert run.ended("passed").check["runtime"] == "vllm"
    assert manifest(run, "Deployment")["metadata"]["ownerReferences"][0]["kind"] == "Job"


def test_a_role_works_alone_in_a_playbook(new_site):
    site = new_site()
    limit = {
        "constraints": [{"name": "inference-throughput", "value": ">= 1"}],
        "metrics": "{{ nim_perf_result.metrics }}",
    }
    tasks = [{"include_role": {"name": "perfgate.gpu.nim_perf"}}, {"perfgate.gpu.constraint_eval": limit}]
    playbook = site.folder / "alone.json"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    site.set_faults(slowdown=0.01)
    run = site.validate("", playbook=playbook, gate_cache=False)
    assert run.code == 0, run.output
    assert run.evidence("*.load.log")
