"""A workload that cannot start: an early error with the cluster's reason and the setting to change."""

import pytest
from support.runs import eventually

inference = pytest.mark.parametrize("runtime", ["nim", "dynamo"])


def fails_early(site, runtime, *phrases, **variables):
    """No stage may run out of time: the time-outs are minutes long, so they would fail the test."""
    run = site.validate(site.light(runtime), **{"gate_cache": False, **variables}).ended("error", *phrases)
    assert "ran out of time" not in run.output
    assert run.check["metrics"] == {}
    assert run.evidence("manifests.yaml")
    return run


def test_bad_image(site, runtime):
    image = {f"{runtime}_perf_image": "nvcr.io/nim/no-such-image:1.2.1"}
    fails_early(site, runtime, "not found", f"{runtime}_perf_image", gate_cache=True, **image)
    assert not site.caches()


def test_crash_loop(site, runtime):
    site.set_faults(crash_on_start=True)
    fails_early(site, runtime, "exit code", "Last log lines", f"{runtime}_perf_image")


def test_out_of_memory(site, runtime):
    site.set_faults(oom=True)
    limit = {f"{runtime}_perf_resources": {"limits": {"memory": "96Mi"}}}
    fails_early(site, runtime, "out of memory", f"{runtime}_perf_resources", **limit)


def test_quota_exceeded(site, runtime):
    quota = {"metadata": {"name": "gpus"}, "spec": {"hard": {"requests.nvidia.com/gpu": "0"}}}
    site.api.create(site.path("resourcequotas"), quota)
    fails_early(site, runtime, "exceeded quota", "gate_namespace")


def test_pod_security_refusal(site, runtime):
    restricted = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    site.api.patch(f"/api/v1/namespaces/{site.namespace}", restricted)
    fails_early(site, runtime, "violates PodSecurity", "pod-security.kubernetes.io/enforce")


def test_a_pod_that_fits_nowhere(site, runtime):
    huge = {f"{runtime}_perf_resources": {"requests": {"cpu": "9000"}}}
    fails_early(site, runtime, "Insufficient cpu", f"{runtime}_perf_resources", **huge)


@inference
def test_a_secret_that_vanishes(site, runtime):
    site.set_faults(operator_off=True)
    started = site.start(site.light(runtime), gate_cache=False)
    eventually(lambda: any(name.startswith(("nimservices/", "dynamograph")) for name in site.left()))
    site.api.delete(site.path("secrets"))
    site.set_faults()
    site.assert_clean(started.finish().ended("error", "not found", "Secret"))


@pytest.mark.parametrize(("runtime", "part"), [("nim", "load"), ("nccl", "server")])
def test_a_pod_that_is_evicted_while_the_workload_starts(site, runtime, part):
    site.set_faults(start_delay=600)
    started = site.start(site.light(runtime), gate_cache=False)
    eventually(lambda: any(pod["status"]["phase"] == "Running" for pod in site.pods("server")))
    victim = site.pods(part)[0]["metadata"]["name"]
    site.api.delete(site.path(f"pods/{victim}"))
    site.assert_clean(started.finish().ended("error", victim, "was deleted or evicted"))


@inference
def test_unbound_volume(site, runtime):
    name = f"local-{site.namespace}"
    storage = {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}
    site.api.create("/apis/storage.k8s.io/v1/storageclasses", {"metadata": {"name": name}, **storage})
    fails_early(site, runtime, "persistent volumes", "gate_cache_class", gate_cache=True, gate_cache_class=name)
    assert not site.caches()


@inference
def test_a_failed_download_leaves_no_cache(site, runtime):
    site.set_faults(download_fails=True)
    fails_early(site, runtime, "Container download", "Last log lines", gate_cache=True)
    assert not site.caches()


def test_no_operator_is_running(new_site, runtime):
    site = new_site(nodes=2 if runtime == "nccl" else 1, profile="gb200-oke" if runtime == "nccl" else "h100-eks")
    site.set_faults(operator_off=True)
    recipe = "gb200-oke-training" if runtime == "nccl" else site.light(runtime)
    site.validate(recipe, gate_cache=False, gate_timeout_operator=3).ended("error", "Is it running?")


@inference
def test_slowness_and_a_passing_failed_state_are_not_hopeless(site, runtime):
    site.set_faults(download_delay=3, operator_failed_for=8)
    site.validate(site.light(runtime), gate_timeout_operator=6).ended("passed")


@pytest.mark.parametrize(
    ("runtime", "faults", "stage"),
    [
        ("nim", {"download_delay": 600}, "download"),
        ("dynamo", {"start_delay": 600}, "startup"),
        ("nccl", {"nccl_hang": True}, "nccl"),
    ],
)
def test_a_stage_runs_out_of_time(site, runtime, faults, stage):
    site.set_faults(**faults)
    run = site.validate(site.light(runtime), **{f"gate_timeout_{stage}": "3s"})
    run.ended("error", f"Stage '{stage}'", f"gate_timeout_{stage}")
    assert run.evidence("*.log")


def test_a_stuck_finalizer_is_named_apart_from_the_verdict(new_site, runtime):
    site = new_site(nodes=2 if runtime == "nccl" else 1, profile="gb200-oke" if runtime == "nccl" else "h100-eks")
    site.set_faults(stuck_finalizer=True)
    recipe = "gb200-oke-training" if runtime == "nccl" else site.light(runtime)
    run = site.start(recipe, gate_cache=False, gate_timeout_teardown=8).finish().ended("passed")
    assert any("held by the finalizer" in leftover for leftover in run.report["leftovers"])
    assert "held by the finalizer" in run.output
    eventually(lambda: not site.pods())
