"""validate.yml where there is no cluster: a running endpoint, saved results, and all that is refused up front."""

import json
import signal

import pytest
from support.playbooks import ROOT, run_playbook
from support.runs import DYNAMO, NCCL, NIM, Started, eventually, overlay, validate

QUICK = {
    "inference-concurrency-per-gpu": 4,
    "inference-requests": 20,
    "inference-output-tokens": 16,
    "inference-throughput": ">= 10",
    "inference-ttft-p99": "<= 5000",
}


@pytest.fixture
def measure(tmp_path, stand_in):
    def run(constraints=None, *flags, folder="out", **variables):
        recipe = overlay(tmp_path, NIM, {**QUICK, **(constraints or {})})
        return validate(tmp_path / folder, {"recipe": recipe, "gate_endpoint": stand_in.url, **variables}, *flags)

    return run


def nccl_log(folder, bandwidth, hosts=("a", "b"), network="AWS Libfabric"):
    ranks = [f"#  Rank  {n} Group  0 Pid  7 on  {host} device  {n} [0x53] NVIDIA H100" for n, host in enumerate(hosts)]
    figures = f"100.0  {bandwidth}  {bandwidth}  0"
    lines = [
        "# nThread 1 nGpus 1 minBytes 1024 maxBytes 1024 step: 2(factor) warmup iters: 5 iters: 20 validation: 1",
        *ranks,
        *(f"{host}:7:7 [{n}] NCCL INFO Using network {network}" for n, host in enumerate(hosts)),
        "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong",
        f"   1024  256  float  sum  -1  {figures}  {figures}",
        "# Out of bounds values : 0 OK",
        f"# Avg bus bandwidth    : {bandwidth}",
    ]
    path = folder / "slurm.out"
    path.write_text("\n".join(lines) + "\n")
    return path


def test_an_endpoint_is_measured_swept_and_judged_again(measure, tmp_path):
    settings = {"inference-sweep": "1, 2", "inference-goodput-ttft": "5s", "inference-goodput": ">= 99%"}
    run = measure(settings, gate_gpus="2", gate_tolerance="10%", gate_scope="", gate_skip="").ended("passed")
    metrics = run.check["metrics"]
    assert metrics["inference-throughput"] == pytest.approx(2 * metrics["inference-throughput-per-gpu"])
    assert run.check["details"]["load"]["concurrency"] == 8
    assert run.check["best_concurrency"] == 4
    limits = {verdict["name"]: verdict["limit"] for verdict in run.check["constraints"]}
    assert (limits["inference-throughput"], limits["inference-error-rate"]) == (9, 0)
    assert {verdict["status"] for verdict in run.report["readiness"]} == {"not evaluated"}
    assert sorted(path.name for path in run.folder.iterdir()) == [
        *("ctrf.json", "junit.xml", "report.html", "report.json", "report.md")
    ]

    stricter = overlay(tmp_path, NIM, {**QUICK, "inference-throughput": ">= 1e9"}, "stricter")
    again = validate(tmp_path / "again", {"recipe": stricter, "gate_results": run.folder / "report.json"})
    assert again.ended("failed", "inference-throughput").check["metrics"] == metrics
    validate(tmp_path / "misfit", {"recipe": DYNAMO, "gate_results": run.folder}).ended("error", "Qwen/Qwen3-0.6B")


@pytest.mark.parametrize("fault", ["fail_share", "cut_share"])
def test_a_server_that_drops_half_its_requests_fails(measure, stand_in, fault):
    stand_in.set_faults(**{fault: 0.5})
    measure().ended("failed", "inference-error-rate")


def test_a_model_that_the_server_lacks_is_an_error(measure):
    measure({"inference-model": "other/model"}).ended("error", "other/model")


def test_a_stage_that_runs_out_of_time_names_its_variable(measure, stand_in):
    stand_in.set_faults(stall=True)
    measure(gate_timeout_first_reply="1s").ended("error", "gate_timeout_first_reply")
    measure(gate_timeout="2s").ended("error", "2 s ran out (gate_timeout)")


def test_an_interrupted_run_replaces_an_earlier_pass(measure, stand_in, tmp_path):
    folder = measure().ended("passed").folder
    stand_in.set_faults(slowdown=50)
    started = Started(folder, {"recipe": NIM, "gate_endpoint": stand_in.url})
    next(line for line in started.process.stdout if "sending" in line)
    started.process.send_signal(signal.SIGINT)
    run = started.finish()
    # Which signal reaches the task depends on ansible-core's version.
    eventually(lambda: "interrupted by SIG" in run.report["reason"])
    assert (run.report["status"], run.check["status"]) == ("error", "error")
    assert run.code != 0


def test_check_mode_writes_nothing(measure):
    run = measure(None, "--check")
    assert run.code == 0, run.output
    assert "would send 4 streams" in run.output
    assert not run.folder.exists()
    assert measure(None, "--check", gate_skip="inference-pref").code != 0


def test_no_inventory_limit_or_tag_turns_a_failure_into_a_pass(measure, tmp_path):
    inventory = tmp_path / "hosts.ini"
    inventory.write_text("localhost ansible_connection=ssh ansible_host=127.0.0.1 ansible_port=1\nweb1\nweb2\n")
    flags = ("-i", inventory, "--limit", "web1,web2", "--tags", "nothing")
    run = measure({"inference-throughput": ">= 1e9"}, *flags).ended("failed", "inference-throughput")
    assert run.output.count("sending 4 streams") == 1


@pytest.mark.parametrize(
    ("log", "status", "phrase"),
    [
        ({"bandwidth": 300}, "passed", ""),
        ({"bandwidth": 299.99}, "failed", "nccl-all-reduce-bw is 299.99"),
        ({"bandwidth": 400, "network": "Socket"}, "failed", "ocket"),
        ({"bandwidth": 400, "hosts": ("a", "a")}, "error", "one host"),
    ],
)
def test_a_saved_nccl_log_is_judged(tmp_path, log, status, phrase):
    results = {"nccl-all-reduce-bw": nccl_log(tmp_path, **log)}
    validate(tmp_path / "out", {"recipe": NCCL, "gate_results": results}).ended(status, phrase)


@pytest.mark.parametrize(
    ("variables", "phrase"),
    [
        ({"gate_tolerence": "10%"}, "Did you mean 'gate_tolerance'?"),
        ({"nim_perf_imgae": "x"}, "Did you mean 'nim_perf_image'?"),
        ({"recipe": ""}, "Name a recipe"),
        ({"kubeconfig": "no-such-file"}, "There is no kubeconfig at"),
        ({"recipe": NCCL, "gate_endpoint": "http://127.0.0.1:1"}, "would measure nothing"),
        ({"gate_endpoint": "http://127.0.0.1:1", "gate_skip": "inference-perf"}, "Nothing was measured"),
        ({"recipe": "gb200-eks-training", "gate_results": "some.log"}, "give gate_results a file for each"),
    ],
)
def test_a_mistake_is_reported_before_anything_runs(tmp_path, variables, phrase):
    run = validate(tmp_path / "out", {"recipe": NIM, **variables}).ended("error", phrase)
    assert "TASK [Run " not in run.output


def test_a_report_folder_that_cannot_be_used_is_refused(tmp_path):
    (tmp_path / "file").touch()
    run = validate(tmp_path / "file" / "out", {"recipe": NIM})
    assert run.code != 0
    assert "gate_report_dir" in run.output

    (tmp_path / "report.json").write_text("kept")
    run = validate(tmp_path, {"recipe": NIM, "gate_baseline": tmp_path / "report.json"})
    assert "would overwrite" in run.output
    assert (tmp_path / "report.json").read_text() == "kept"


def test_perf_check_runs_on_a_delegate_and_alone(tmp_path, stand_in):
    """The delegate is reached through a stand-in for ssh, and its Python sees no third-party package."""
    for name, script in {
        "ssh": 'for last; do :; done; exec sh -c "$last"',
        "python": 'exec python3 -I -S "$@"',
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    inventory = tmp_path / "hosts.ini"
    inventory.write_text(
        f"bastion ansible_pipelining=1 ansible_ssh_executable={tmp_path}/ssh "
        f"ansible_python_interpreter={tmp_path}/python"
    )
    load = {"endpoint": stand_in.url, "concurrency": 2, "requests": 6, "output_tokens": 8, "warmup": 0}
    one_host = nccl_log(tmp_path, 410, hosts=("a", "a"))
    tasks = [
        {"perfgate.gpu.perf_check": {"check": "inference-perf", **load}, "delegate_to": "bastion", "register": "far"},
        {"perfgate.gpu.perf_check": {"check": "nccl-all-reduce-bw", "results": str(one_host)}, "register": "saved"},
        {"assert": {"that": ["far.details.requests.succeeded == 6", "saved.metrics['nccl-all-reduce-bw'] == 410"]}},
    ]
    playbook = tmp_path / "play.json"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    done = run_playbook(playbook, None, "-i", inventory, "-vvvv", env={"PERFGATE_API_KEY": "canary-9d2c71"}, cwd=ROOT)
    assert done.returncode == 0, done.stdout
    assert "SSH: EXEC" in done.stdout
    assert "canary-9d2c71" not in done.stdout
