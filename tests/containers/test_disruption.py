"""What goes wrong in the middle of a run: signals, lost workers, a failing API server, a rival run."""

import os
import signal

import pytest
from support.flaky_api import FlakyApi
from support.playbooks import run_playbook
from support.processes import kill_family
from support.runs import eventually
from support.sites import own_cluster

from sandbox.account import new_token, write_kubeconfig

ENDLESS = {"slowdown": 2, "nccl_duration": 300}


def start_long_run(site, runtime, **variables):
    site.set_faults(**ENDLESS)
    started = site.start(site.light(runtime, {"inference-requests": 100_000}), gate_cache=False, **variables)
    eventually(site.is_measuring)
    return started


@pytest.mark.parametrize(
    ("runtime", "number", "moment"),
    [
        ("nim", signal.SIGINT, "measuring"),
        ("nim", signal.SIGTERM, "download"),
        ("dynamo", signal.SIGTERM, "measuring"),
        ("dynamo", signal.SIGINT, "server"),
        ("nccl", signal.SIGINT, "measuring"),
        ("nccl", signal.SIGTERM, "server"),
    ],
)
def test_a_signal_deletes_the_workload(site, runtime, number, moment):
    if moment == "measuring":
        started = start_long_run(site, runtime)
    else:
        site.set_faults(download_delay=600, start_delay=600, **ENDLESS)
        started = site.start(site.light(runtime), gate_cache=moment == "download")
        eventually(lambda: site.pods(moment))
    os.killpg(started.process.pid, number)
    run = started.finish()
    assert run.code != 0
    # Well inside the lease, which is therefore not what cleaned up.
    eventually(lambda: "interrupted by" in run.report["reason"] and not site.left(), seconds=45)
    assert run.report["status"] == "error"


def test_the_lease_frees_the_gpus_of_a_killed_run(site, runtime):
    started = start_long_run(site, runtime, gate_lease="12s")
    kill_family(started.process.pid)
    run = started.finish()
    assert site.pods("server")
    eventually(lambda: not site.left(), seconds=60)
    assert run.report["status"] == "error"
    assert "interrupted" in run.report["reason"]


@pytest.mark.parametrize("runtime", ["nim", "dynamo"])
def test_a_worker_that_restarts_voids_the_measurement(site, runtime):
    started = start_long_run(site, runtime)
    site.set_faults(exit_after_requests=30)
    run = started.finish().ended("error", "during the measurement")
    assert run.check["metrics"] == {}
    site.assert_clean(run)


def test_a_lost_node_voids_the_measurement(site, runtime):
    started = start_long_run(site, runtime, gate_timeout_teardown=3)
    site.sandbox.stop_node(site.nodes[0])
    try:
        run = started.finish().ended("error", "node was lost")
    finally:
        site.sandbox.start_node(site.nodes[0])
    assert run.check["metrics"] == {}
    assert run.report["leftovers"]
    eventually(lambda: not site.left())


def test_a_flaky_api_and_a_rotated_token_change_nothing(site, runtime):
    with FlakyApi(site.sandbox) as flaky:
        write_kubeconfig(site.sandbox, new_token(site.api, site.namespace), site.kubeconfig, flaky.url)
        started = site.start(site.light(runtime))
        eventually(site.pods)
        flaky.revoke_tokens_seen()
        write_kubeconfig(site.sandbox, site.token, site.kubeconfig, flaky.url)
        run = started.finish().ended("passed")
    assert flaky.faults.keys() >= {"401", "429", "503", "lost answer", "expired watch"}
    assert len(flaky.created) == len(set(flaky.created))
    site.assert_clean(run)


@own_cluster
def test_runs_go_on_through_a_restart_of_the_api_server(new_site):
    site = new_site(nodes=4)
    site.set_faults(nccl_duration=12)
    places = {"nim": site.nodes[:1], "dynamo": site.nodes[1:2], "nccl": site.nodes[2:]}
    runs = [
        site.start(site.light(runtime, {"inference-requests": 200}), gate_nodes=nodes, gate_cache=False)
        for runtime, nodes in places.items()
    ]
    eventually(lambda: len(site.pods("server")) == 5 and site.is_measuring())
    site.sandbox.restart_api_server(down_for=3)
    finished = [started.finish().ended("passed") for started in runs]
    site.assert_clean(finished[0])


def test_two_runs_take_turns_and_cleanup_spares_them(site, runtime):
    site.set_faults(download_delay=2, nccl_duration=4)
    recipe = site.light(runtime)
    runs = [site.start(recipe), site.start(recipe)]
    eventually(site.pods)
    cleanup = run_playbook("perfgate.gpu.cleanup", site.variables(gate_cleanup_cache=True))
    assert "Spared the live run" in cleanup.stdout, cleanup.stdout
    finished = [started.finish().ended("passed") for started in runs]
    assert any("to free its nodes" in run.output for run in finished)
    site.assert_clean(finished[0])
