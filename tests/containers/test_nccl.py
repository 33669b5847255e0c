"""Real mpirun over real ssh, from the shipped manifests."""

import pytest
from support.playbooks import ROOT
from support.runs import NCCL, eventually

NET, NVLS = "nccl-all-reduce-bw-net", "nccl-all-reduce-bw-nvls"
OPT_IN = next((ROOT / "examples/overlays").glob("gb200*"), None)


@pytest.mark.parametrize(
    ("recipe", "profile", "network"),
    [
        (NCCL, "h100-eks", "AWS Libfabric"),
        ("h100-gke-cos-training", "h100-gke", "FasTrak"),
        ("h100-aks-training", "h100-aks", "IB"),
    ],
)
def test_each_fabric_passes_and_is_proven(new_site, recipe, profile, network):
    site = new_site(nodes=2, profile=profile, gpus=2)
    run = site.validate(recipe, "-vvvv").ended("passed")
    details = run.check["details"]
    assert (details["load"]["ranks"], details["load"]["hosts"], details["checked"]) == (4, 2, True)
    assert details["transport"]["networks"] == [network]
    assert details["curve"][-1]["size_bytes"] == 16 * 2**30
    assert run.check["nodes"] == site.nodes


@pytest.mark.parametrize("recipe", ["gb200-eks-training", OPT_IN])
def test_gb200_runs_both_checks(new_site, recipe):
    run = new_site(nodes=2, profile="gb200-eks").validate(recipe).ended("passed")
    assert run.statuses == {NET: "passed", NVLS: "passed"}


def test_a_failed_preflight_does_not_stop_the_other_check(new_site):
    site = new_site(nodes=2, profile="gb200-eks")
    site.sandbox.break_host_files(site.nodes[1])
    run = site.validate("gb200-eks-training").ended("error", "GrdmaPciTopoCheckOverride", f"on {site.nodes[1]}")
    assert run.statuses == {NET: "error", NVLS: "passed"}


def test_a_missing_host_file_fails_the_preflight(new_site):
    site = new_site(nodes=2, profile="h100-gke")
    site.sandbox.break_host_files(site.nodes[0])
    site.validate("h100-gke-cos-training").ended("error", "nccl-tcpxo-installer", f"on {site.nodes[0]}")


@pytest.mark.parametrize(
    ("faults", "phrase"),
    [({"slowdown": 2}, "must be >= 300"), ({"nccl_sockets": True}, "ocket"), ({"nccl_wrong_values": True}, "wrong")],
)
def test_a_bad_fabric_fails_with_its_own_message(new_site, faults, phrase):
    site = new_site(nodes=2)
    site.set_faults(site.nodes[1], **faults)
    run = site.validate(NCCL).ended("failed", phrase)
    assert "Avg bus bandwidth" in run.evidence("all_reduce_perf.log")


def test_a_killed_worker_is_named(new_site):
    site = new_site(nodes=2)
    site.set_faults(nccl_duration=60)
    started = site.start(NCCL)
    eventually(site.is_measuring)
    victim = site.pods("server")[1]["metadata"]["name"]
    site.api.delete(site.path(f"pods/{victim}"), gracePeriodSeconds=0)
    run = started.finish().ended("error", f"Worker {victim}")
    site.assert_clean(run)


def test_a_flood_of_debug_lines_loses_nothing_on_three_nodes(new_site):
    site = new_site(nodes=3)
    site.set_faults(nccl_flood=True)
    run = site.validate(NCCL, nccl_perf_nodes=3).ended("passed")
    assert run.check["details"]["load"]["hosts"] == 3
    assert len(run.evidence("all_reduce_perf.log")) > 10 * 2**20
