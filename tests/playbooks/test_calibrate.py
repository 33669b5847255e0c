import json

import yaml
from ansible_collections.perfgate.gpu.plugins.module_utils.report.write import write_reports
from support.playbooks import run_playbook
from support.reports import DYNAMO, TRAINING, inference, nccl, report_of
from support.runs import NIM, overlay, validate

CALIBRATE = "perfgate.gpu.calibrate"


def saved(folder, outcomes, recipe=DYNAMO):
    folders = [folder / f"run {index}" for index in range(len(outcomes))]
    for outcome, path in zip(outcomes, folders, strict=True):
        write_reports(report_of(outcome, recipe, run_id=path.name), path)
    return folders


def test_reports_given_as_a_survey_string_with_relative_paths(tmp_path):
    saved(tmp_path, [inference(38000), inference(38400), inference(37600)])
    answers = {"gate_reports": "run 0, run 1/report.json,run 2, ", "gate_calibrate_output": "", "recipe": ""}
    done = run_playbook(CALIBRATE, answers, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    written = yaml.safe_load((tmp_path / f"{DYNAMO}-calibrated.yaml").read_text())
    assert {"name": "inference-throughput", "value": ">= 36100"} in written["spec"]["validation"]["performance"][
        "constraints"
    ]


def test_noisy_runs_fail_the_play_and_write_nothing(tmp_path):
    reports = saved(tmp_path, [inference(38000), inference(30000), inference(37600)])
    done = run_playbook(CALIBRATE, {"gate_reports": reports}, cwd=tmp_path)
    assert done.returncode != 0
    assert "too noisy to calibrate inference-throughput" in done.stdout
    assert not list(tmp_path.glob("*.yaml"))


def test_too_few_repeats_are_refused_before_any_load(tmp_path):
    done = run_playbook(CALIBRATE, {"recipe": NIM, "gate_repeats": "2"}, cwd=tmp_path)
    assert done.returncode != 0
    assert "gate_repeats must be" in done.stdout
    assert not list(tmp_path.iterdir())


def test_a_check_without_repeats_runs_whole_and_one_measurement_counts_once(tmp_path):
    [earlier] = saved(tmp_path, [nccl()], TRAINING)
    variables = {"recipe": TRAINING, "gate_results": earlier, "gate_repeats": 3, "gate_report_dir": tmp_path / "out"}
    done = run_playbook(CALIBRATE, variables, cwd=tmp_path)
    assert "needs at least 3 runs, and has 1" in done.stdout
    assert len(list(tmp_path.glob("out/report-*.json"))) == 3


def test_limits_from_repeats_on_one_server_catch_a_15_percent_slowdown(tmp_path, stand_in):
    # Long waits between tokens keep a busy test machine's delays small beside them.
    stand_in.set_faults(slowdown=50)
    load = {"concurrency-per-gpu": 2, "requests": 2, "warmup-requests": 0, "output-tokens": 16, "throughput": ">= 1e6"}
    recipe = overlay(tmp_path, NIM, {f"inference-{name}": value for name, value in load.items()})
    output = tmp_path / "limits.yaml"
    variables = {"recipe": recipe, "gate_repeats": "3", "gate_calibrate_output": output}
    done = run_playbook(CALIBRATE, {**variables, "gate_endpoint": stand_in.url}, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    [measured] = tmp_path.glob("reports/*/report.json")
    assert len(json.loads(measured.read_text())["checks"][0]["details"]["repeats"]) == 3

    validate(tmp_path / "same", {"recipe": output, "gate_results": measured}).ended("passed")
    stand_in.set_faults(slowdown=50 * 1.15)
    slow = validate(tmp_path / "slow", {"recipe": output, "gate_endpoint": stand_in.url, "gate_baseline": measured})
    verdicts = slow.ended("failed").check["constraints"]
    failed = {(verdict["name"], verdict["source"]) for verdict in verdicts if verdict["status"] == "failed"}
    assert failed >= {("inference-throughput", "private-calibrated"), ("inference-throughput", "baseline")}
