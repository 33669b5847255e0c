import random

import pytest
import yaml
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.host import Host
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve
from ansible_collections.perfgate.gpu.plugins.module_utils.report.calibrate import calibrate
from ansible_collections.perfgate.gpu.plugins.module_utils.report.calibration import write_calibration
from ansible_collections.perfgate.gpu.plugins.module_utils.report.spread import limit_from
from ansible_collections.perfgate.gpu.plugins.module_utils.report.write import write_reports
from support.reports import DYNAMO, RECIPES, SHIPPED, SPECS, TRAINING, Outcome, inference, nccl, report_of

THROUGHPUTS = (38000, 38400, 37600)


def runs(recipe=DYNAMO, outcomes=None):
    outcomes = outcomes or [inference(throughput) for throughput in THROUGHPUTS]
    return [report_of(outcome, recipe, run_id=f"run{index}") for index, outcome in enumerate(outcomes)]


def write(folder, reports, check_mode=False, **params):
    for report in reports:
        write_reports(report, folder / "runs" / report["run_id"])
    defaults = {"reports": [str(folder / "runs")], "output": str(folder), "catalog": None, "paths": []}
    return write_calibration({**defaults, **params}, Host(check_mode=check_mode, shipped=SHIPPED))


def calibrated(folder, reports):
    return resolve(write(folder, reports)["path"], SHIPPED)


def limits(recipe):
    return {entry["name"]: entry for entry in recipe["validation"]["performance"]["constraints"]}


def assert_only_the_limits_changed(before, after):
    assert all(after[key] == before[key] for key in ("criteria", "constraints", "componentRefs"))
    assert limits(after).keys() == limits(before).keys()
    changed = {name: entry for name, entry in limits(after).items() if entry != limits(before)[name]}
    assert {name: entry["value"] for name, entry in changed.items()} == {
        "inference-throughput": ">= 36100",
        "inference-ttft-p99": "<= 160",
    }
    assert all(entry["source"].endswith("-calibrated") and not entry.get("provisional") for entry in changed.values())


def test_the_overlay_builds_on_the_measured_recipe_and_shows_its_origin(tmp_path):
    result = write(tmp_path, runs())
    assert yaml.safe_load(result["overlay"])["spec"]["base"] == DYNAMO
    for part in ("run0, run1, run2", "mean 38,000 tokens/s, from 37,600 to 38,400", "Replaces >= 5000.", "H100"):
        assert part in result["overlay"]
    by_name = resolve(f"{DYNAMO}-calibrated", SHIPPED, paths=[str(tmp_path)])
    assert_only_the_limits_changed(RECIPES[DYNAMO], by_name)
    assert report_of(inference(37000), by_name)["status"] == "passed"
    assert report_of(inference(38000 / 1.15), by_name)["status"] == "failed"


def test_a_recipe_given_as_criteria(tmp_path):
    recipe = resolve({**RECIPES[DYNAMO]["criteria"]}, SHIPPED)
    assert_only_the_limits_changed(recipe, calibrated(tmp_path, runs(recipe)))


@pytest.mark.parametrize("name", ["mine", DYNAMO, "a name: with # marks"])
def test_a_recipe_given_as_a_file_is_kept_whole_even_under_a_shipped_name(tmp_path, name):
    own = {**RECIPES[DYNAMO], "metadata": {"appliedOverlays": [name]}, "constraints": []}
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(own))
    recipe = resolve(str(tmp_path / "own.yaml"), SHIPPED)
    (tmp_path / "own.yaml").unlink()
    assert_only_the_limits_changed(recipe, calibrated(tmp_path, runs(recipe)))


def test_a_recipe_that_aicr_wrote(tmp_path, shared_data):
    recipe = resolve(str(shared_data / "recipe-results/h100-gke-cos-inference-dynamo.yaml"), SHIPPED)
    assert_only_the_limits_changed(recipe, calibrated(tmp_path, runs(recipe)))


def test_calibrating_again_replaces_the_file_without_building_on_it(tmp_path):
    first = calibrated(tmp_path, runs(outcomes=[inference(20000)] * 3))
    assert_only_the_limits_changed(RECIPES[DYNAMO], calibrated(tmp_path, runs(first)))
    assert len(list(tmp_path.glob("*.yaml"))) == 1


def test_bandwidth(tmp_path):
    recipe = calibrated(tmp_path, runs(TRAINING, [nccl(480), nccl(478), nccl(482)]))
    assert limits(recipe)["nccl-all-reduce-bw"]["value"] == ">= 456"


def test_a_floor_measured_on_half_a_node_is_written_for_a_whole_one(tmp_path):
    recipe = calibrated(tmp_path, runs(outcomes=[inference(value / 2, scale=0.5) for value in THROUGHPUTS]))
    assert_only_the_limits_changed(RECIPES[DYNAMO], recipe)
    assert report_of(inference(19000 / 1.15, scale=0.5), recipe)["status"] == "failed"


def test_loosening_a_limit_is_flagged():
    assert "Replaces >= 5000, which is STRICTER." in calibrate(runs(outcomes=[inference(4000)] * 3), SPECS)
    assert "STRICTER" not in calibrate(runs(), SPECS)


def test_repeats_on_one_deployment_count_as_runs():
    outcome = inference()
    outcome.details["repeats"] = [{"metrics": inference(value).metrics} for value in THROUGHPUTS]
    assert "from 37,600 to 38,400" in calibrate([report_of(outcome)], SPECS)


def test_floors_pass_reruns_and_catch_a_15_percent_slowdown():
    noise, reruns, slowdowns = random.Random(7), [], []
    for _ in range(1000):
        values = [noise.gauss(1000, 15) for _ in range(5)]
        try:
            floor = limit_from("x", values, SPECS["inference-throughput"]).bound
        except GateError:
            continue
        reruns.append(noise.gauss(1000, 15) >= floor)
        slowdowns.append(noise.gauss(1000, 15) / 1.15 >= floor)
    assert sum(reruns) >= 990
    assert sum(slowdowns) <= 1


def with_last(outcome):
    return runs(outcomes=[inference(), inference(), outcome])


@pytest.mark.parametrize(
    ("reports", "message"),
    [
        ([], "no report"),
        (runs()[:2], r"at least 3 runs, and has 2\.$"),
        (runs()[:2] * 2, "has 2. The same run given twice counts once"),
        ([*runs()[:2], {**runs()[0], "run_id": "again", "mode": "results"}], "has 2"),
        (with_last(Outcome(errors=["It crashed."])), "run run2: .* error .It crashed"),
        (with_last(inference(setup={"gpu_type": "A100", "node_count": 1})), "GPU type .*A100 in run run2"),
        (with_last(inference(33000)), "too noisy to calibrate inference-throughput"),
        (with_last(inference(ttft=900)), "too noisy to calibrate inference-ttft-p99"),
        ([*runs(), report_of(nccl(), TRAINING)], "different recipes"),
        (runs(outcomes=[Outcome(skip_reason="Asked.")] * 3), "measured nothing"),
        ([{**run, "checks": [{**run["checks"][0], "name": "newer"}]} for run in runs()], "no such check"),
    ],
)
def test_refusals(reports, message):
    with pytest.raises(GateError, match=message):
        calibrate(reports, SPECS)


def test_check_mode_writes_nothing_and_a_second_write_changes_nothing(tmp_path):
    assert write(tmp_path, runs(), check_mode=True)["changed"]
    assert not list(tmp_path.glob("*.yaml"))
    assert [write(tmp_path, runs())["changed"] for _ in range(2)] == [True, False]


@pytest.mark.parametrize("content", [b"", b"# mine\n", b"\xff\xfe"])
def test_someone_else_s_file_is_never_replaced(tmp_path, content):
    (tmp_path / "mine.yaml").write_bytes(content)
    with pytest.raises(GateError, match="calibrate did not write it"):
        write(tmp_path, runs(), output=str(tmp_path / "mine.yaml"))
    assert (tmp_path / "mine.yaml").read_bytes() == content
