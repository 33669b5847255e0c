"""Fleet scope on five real nodes."""

import pytest
from support.runs import NCCL
from support.sites import own_cluster

pytestmark = own_cluster
NODES = 5


def statuses(run, site):
    return {row["name"]: row["status"] for row in run.check["fleet"]["nodes"] if row["name"] in site.nodes}


@pytest.mark.parametrize("runtime", ["nim", "nccl"])
def test_the_slow_node_is_named_and_passes_after_its_repair(new_site, runtime):
    site = new_site(nodes=NODES)
    slow = site.nodes[3]
    # Long gaps between tokens, so that the nodes' shared cores do not set their speed.
    site.set_faults(slowdown=8 if runtime == "nim" else 1)
    site.set_faults(slow, slowdown=11 if runtime == "nim" else 1.3)
    recipe = site.light(runtime) if runtime == "nim" else NCCL
    run = site.validate(recipe, gate_scope="fleet", gate_max_nodes=4).ended("failed", slow, "peers")
    assert run.report["bad_nodes"] == [slow]
    assert statuses(run, site) == {node: "failed" if node == slow else "passed" for node in site.nodes}
    assert len(run.check["fleet"]["nodes"]) == run.report["cluster"]["gpu_nodes"]
    assert not site.caches()

    site.patch_node(slow, {"spec": {"unschedulable": True}})
    rerun = {"gate_scope": "fleet", "gate_rerun": run.folder, "gate_cache": False}
    if runtime == "nim":
        site.validate(recipe, **rerun).ended("failed", slow, "peers")
    site.set_faults(slow, slowdown=8 if runtime == "nim" else 1)
    repaired = site.validate(recipe, **rerun).ended("passed", "Partial")
    assert statuses(repaired, site)[slow] == "passed"
    assert len(repaired.check["nodes"]) == (1 if runtime == "nim" else 3)


@pytest.mark.parametrize("runtime", ["dynamo", "nccl"])
def test_a_healthy_fleet_passes(new_site, runtime):
    site = new_site(nodes=NODES)
    site.set_faults(slowdown=1 if runtime == "nccl" else 8)
    shared = {"gate_cache_access_mode": "ReadWriteMany", "gate_cache_class": "shared"}
    run = site.validate(site.light(runtime), gate_scope="fleet", **shared).ended("passed")
    assert set(statuses(run, site).values()) == {"passed"}
    if runtime == "nccl":
        (group,) = run.check["fleet"]["groups"]
        assert (len(group["nodes"]), group["constraints"][0]["limit"]) == (NODES, 150)
    else:
        assert len(site.caches()) == 1


def test_a_dead_node_fails_and_a_busy_one_is_left_alone(new_site):
    site = new_site(nodes=3)
    site.occupy(site.nodes[0], 1)
    site.set_faults(site.nodes[1], crash_on_start=True)
    run = site.validate(site.light("nim"), gate_scope="fleet", gate_cache=False).ended("failed", "crash loop")
    assert list(statuses(run, site).values()) == ["not tested", "failed", "passed"]
    site.set_faults(site.nodes[1])
    site.validate(site.light("nim"), gate_scope="fleet", gate_cache=False, gate_peer_margin="90%").ended(
        "error", "only partly tested", "is busy"
    )
