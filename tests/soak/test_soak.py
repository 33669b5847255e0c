"""Thirty seeded runs with random faults and kills. None may pass falsely, hang, or leave an object."""

import os
import random
import signal
import time

import pytest
from support.processes import kill_family
from support.runs import eventually

FIRST_SEED = int(os.environ.get("SOAK_SEED", "0"))
COMMON = [{"slowdown": 40}, {"crash_on_start": True}, {"start_delay": 600}]
INFERENCE = [
    *COMMON,
    {"fail_share": 0.5},
    {"cut_share": 0.5},
    {"stall": True},
    {"exit_after_requests": 4},
    {"download_fails": True},
    {"operator_off": True},
]
NCCL = [*COMMON, {"nccl_sockets": True}, {"nccl_wrong_values": True}, {"nccl_hang": True}]
SHORT = {f"gate_timeout_{stage}": 25 for stage in ("operator", "startup", "first_reply", "load", "nccl")}


def delete_a_pod(site, chance):
    if pods := site.pods():
        site.api.delete(site.path(f"pods/{chance.choice(pods)['metadata']['name']}"), gracePeriodSeconds=0)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 30))
def test_a_run_under_fire(new_site, seed):
    chance = random.Random(seed)
    runtime = chance.choice(["nim", "dynamo", "nccl"])
    faults = chance.choice(NCCL if runtime == "nccl" else INFERENCE) if chance.random() < 0.6 else {}
    blow = chance.choice([None, None, signal.SIGINT, signal.SIGTERM, signal.SIGKILL, "kill all", "delete a pod"])
    site = new_site(nodes=2 if runtime == "nccl" else 1, gpus=2)
    site.set_faults(**faults)
    started = site.start(site.light(runtime, {"inference-ttft-p99": "<= 700"}), gate_lease=15, **SHORT)
    eventually((started.folder / "report.json").exists)
    time.sleep(chance.uniform(0, 10))
    if blow == "delete a pod":
        delete_a_pod(site, chance)
    elif blow and started.process.poll() is None:
        kill_family(started.process.pid) if blow == "kill all" else os.killpg(started.process.pid, blow)

    run = started.finish(timeout=150)
    eventually(lambda: not site.left(), seconds=90)
    site.assert_clean(run)
    passed = run.report["status"] == "passed"
    print(f"seed {seed}: {runtime}, faults {faults}, blow {blow}: {run.report['status']}")
    assert passed or run.code != 0, run.output
    if faults:
        assert not passed, run.output
    elif not blow:
        run.ended("passed")
    if passed:
        assert run.check["metrics"], run.output


def test_the_default_lease_frees_the_gpus_within_three_minutes(new_site):
    site = new_site()
    started = site.start(site.light("nim", {"inference-requests": 100_000}), gate_cache=False)
    eventually(site.is_measuring)
    kill_family(started.process.pid)
    killed = time.monotonic()
    started.finish()
    assert site.pods("server")
    eventually(lambda: not site.left(), seconds=180)
    print(f"all was gone {time.monotonic() - killed:.0f} s after SIGKILL")
