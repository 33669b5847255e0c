"""Whole runs against the sandbox's model server: processes, sweeps, stopping, and the pod's entry point."""

import ast
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.loadgen import machine, pod
from ansible_collections.perfgate.gpu.plugins.module_utils.measurement import Measurement

PACKAGE = Path(pod.__file__).parent


@pytest.mark.parametrize("processes", [1, 3])
def test_measures_a_server_with_known_timing(standin, measure, processes):
    url = standin(ttft_ms=30, itl_ms=2)
    result = Measurement(**measure(url, model="", concurrency=7, requests=30, warmup=None, gpus=2, processes=processes))
    assert result.errors == []
    assert result.details["requests"]["succeeded"] == result.details["samples"] == 30
    assert result.details["generator"]["processes"] == processes
    assert result.details["tokens"] == {"counted_by": "usage", "output_mean": 20, "input_mean": 128}
    # A busy machine can only make these worse than the server's timing.
    assert result.metrics["inference-ttft-p50"] >= 30
    assert result.metrics["inference-latency-p50"] >= 68
    assert 0 < result.metrics["inference-throughput"] <= 7 * 20 / 0.068
    assert result.metrics["inference-throughput-per-gpu"] == result.metrics["inference-throughput"] / 2
    low, high = result.details["intervals"]["inference-ttft-p99"]
    assert low <= result.metrics["inference-ttft-p99"] <= high


def test_repeats_sweep_and_goodput(standin, measure):
    result = measure(standin(), repeats=2, sweep=[4, 1], objectives={"latency": 60_000})
    assert (result["details"]["samples"], len(result["details"]["repeats"])) == (16, 2)
    points = [(point["concurrency"], point["errors"]) for point in result["details"]["sweep"]]
    assert points == [(1, []), (4, [])]
    assert result["metrics"]["inference-goodput"] == result["details"]["sweep"][0]["metrics"]["inference-goodput"] == 1


def test_a_sweep_that_kills_the_server_leaves_the_main_result_standing(standin, measure):
    result = measure(standin(exit_after_requests=15), sweep=[8])
    assert (result["errors"], result["metrics"]["inference-error-rate"]) == ([], 0)
    assert "stopped accepting connections" in result["details"]["sweep"][0]["errors"][0]
    assert any("no valid result at 8 streams" in note for note in result["notes"])


def test_too_few_requests_do_not_lighten_the_load(standin, measure):
    result = measure(standin(), concurrency=6, requests=2)
    assert result["details"]["load"]["requests"] == result["details"]["samples"] == 6


@pytest.mark.parametrize("fault", ["fail_share", "cut_share"])
def test_a_server_that_spoils_half_its_requests_has_that_error_rate(standin, measure, fault):
    assert measure(standin(**{fault: 0.5}), requests=20)["metrics"]["inference-error-rate"] == 0.5


@pytest.mark.parametrize("processes", [1, 2])
def test_a_server_that_dies_ends_the_load(standin, measure, processes):
    result = measure(standin(exit_after_requests=10), requests=1_000_000, processes=processes)
    assert "stopped accepting connections" in result["errors"][0]
    assert result["details"]["requests"]["sent"] < 1000


@pytest.mark.parametrize("processes", [1, 2])
def test_the_load_has_a_deadline(standin, measure, processes):
    [error] = measure(standin(), requests=1_000_000, timeout=0.2, processes=processes)["errors"]
    assert error.startswith("timed out during the load")


@pytest.mark.parametrize("processes", [1, 2])
def test_cancelling_stops_the_load_and_leaves_no_process(standin, measure, monkeypatch, processes):
    lines, children, fork = [], [], os.fork
    monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])
    result = measure(standin(), say=lines.append, cancelled=lambda: bool(lines), requests=10**6, processes=processes)
    assert (result["errors"], result["metrics"]) == (["the load was cancelled"], {})
    for pid in children:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_losing_a_process_is_an_error(standin, measure, monkeypatch):
    children, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])
    result = measure(standin(), say=lambda _: os.kill(children[0], signal.SIGKILL), processes=2)
    assert "a process of the load generator died" in result["errors"][0]


@pytest.fixture
def start_pod(tmp_path):
    """Runs a copy of the package, as a ConfigMap would mount it, with nothing but the standard library."""
    shutil.copytree(PACKAGE, tmp_path / "loadgen", ignore=shutil.ignore_patterns("__pycache__"))
    pods = []

    def start(prelude="", **spec):
        command = [sys.executable, "-S", "-c", f"{prelude}\nfrom loadgen.pod import main; main()"]
        environment = {"PERFGATE_SPEC_FILE": "spec.json"}
        pods.append(subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True))
        (tmp_path / "spec.json").write_text(json.dumps({"output_tokens": 20, **spec}))
        return pods[-1]

    yield start
    for process in pods:
        process.kill()
        process.wait()


def result_of(process):
    last_line = process.communicate(timeout=60)[0].splitlines()[-1]
    assert process.returncode == 0
    return json.loads(last_line.removeprefix(pod.RESULT_PREFIX))


def file_limits(soft, hard):
    return f"import resource; resource.setrlimit(resource.RLIMIT_NOFILE, ({soft}, {hard}))"


def test_the_pod_raises_its_file_limit_and_prints_one_result(standin, start_pod):
    result = result_of(start_pod(file_limits(32, 1024), url=standin(), concurrency=64, requests=64))
    assert result["details"]["samples"] == 64


def test_a_hard_file_limit_is_an_error_of_the_generator(standin, start_pod):
    [error] = result_of(start_pod(file_limits(32, 32), url=standin(), concurrency=64))["errors"]
    assert "open files" in error


def test_the_pod_stops_on_sigterm(standin, start_pod):
    process = start_pod(url=standin(), requests=1_000_000)
    process.stdout.readline()
    process.terminate()
    assert process.wait(timeout=30) == 128 + signal.SIGTERM


def test_a_starved_generator_blames_itself(standin, start_pod):
    process = start_pod(url=standin(ttft_ms=20, itl_ms=2), concurrency=8, requests=200, warmup=0)
    process.stdout.readline()
    for _ in range(4):
        time.sleep(0.05)
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.4)
        process.send_signal(signal.SIGCONT)
    result = result_of(process)
    assert result["details"]["generator"]["bottleneck"]
    assert "the load generator was the bottleneck" in result["errors"][0]


def test_the_package_parses_as_python_3_9_and_imports_nothing_beyond_itself():
    for file in PACKAGE.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(), feature_version=(3, 9))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 1 or (not node.level and node.module.split(".")[0] in sys.stdlib_module_names)
            elif isinstance(node, ast.Import):
                assert {alias.name for alias in node.names} <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("cgroup", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 2.5),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "100000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, float("inf")),
        ("4:cpu,cpuacct:/pod", {"cpu,cpuacct/cpu.cfs_quota_us": "400", "cpu,cpuacct/cpu.cfs_period_us": "100"}, 4),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, float("inf")),
    ],
)
def test_reads_the_cgroups_cpu_limit(tmp_path, cgroup, files, cores):
    for name, text in {"proc/self/cgroup": cgroup, **{f"sys/fs/cgroup/{key}": files[key] for key in files}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine.cpu_quota(tmp_path) == cores


def test_forks_only_for_many_streams_and_within_the_cpu_limit(monkeypatch):
    monkeypatch.setattr(machine, "usable_cpus", lambda: 3)
    assert [machine.process_count(streams, None) for streams in (1, 512, 513, 8192)] == [1, 1, 2, 3]
    assert machine.process_count(2, 8) == 2
