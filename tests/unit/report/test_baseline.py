import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.report.baseline import (
    DEFAULT_LATENCY_MARGIN,
    DEFAULT_MARGIN,
    compare,
)
from support.reports import SPECS, TRAINING, Outcome, fleet, inference, inference_metrics, nccl, report_of


def not_passed(now, baseline, margins=(DEFAULT_MARGIN, DEFAULT_LATENCY_MARGIN)):
    verdicts = compare(now["checks"][0], baseline, SPECS, *margins)
    assert {verdict["source"] for verdict in verdicts} == {"baseline"}
    return {verdict["name"]: verdict["status"] for verdict in verdicts if verdict["status"] != "passed"}


@pytest.mark.parametrize(("bandwidth", "expected"), [(900, {}), (380, {}), (379.9, {"nccl-all-reduce-bw": "failed"})])
def test_bandwidth_may_fall_by_five_percent(bandwidth, expected):
    assert not_passed(report_of(nccl(bandwidth), TRAINING), report_of(nccl(400), TRAINING)) == expected


@pytest.mark.parametrize(
    ("before", "now", "fails"), [(128, 160, False), (128, 161, True), (4, 24, False), (4, 25, True)]
)
def test_latency_may_rise_by_a_quarter_or_by_scheduling_noise(before, now, fails):
    missed = not_passed(report_of(inference(ttft=now)), report_of(inference(ttft=before)))
    assert ("inference-ttft-p99" in missed) == fails


def test_the_gap_between_tokens_gets_less_slack():
    slow = inference()
    slow.metrics["inference-itl-p50"] = 4.1
    assert not_passed(report_of(slow), report_of(inference())) == {"inference-itl-p50": "failed"}


def test_a_run_equals_itself_under_a_margin_of_zero():
    report = report_of(inference(throughput=38367.128777, ttft=1e5 / 3))
    assert not_passed(report, report, margins=(0, 0)) == {}


def test_a_failure_says_what_the_baseline_measured():
    verdict = compare(report_of(inference(32300))["checks"][0], report_of(inference(38000)), SPECS, 0.05, 0.25)[0]
    assert (verdict["status"], verdict["limit"], verdict["baseline"]) == ("failed", 36100, 38000)
    assert "the baseline measured 38,000 tokens/s" in verdict["reason"]


def test_a_metric_that_vanished_is_an_error():
    now = inference()
    del now.metrics["inference-itl-p50"]
    assert not_passed(report_of(now), report_of(inference())) == {"inference-itl-p50": "error"}


@pytest.mark.parametrize(
    ("part", "key", "label"),
    [
        ("load", "model", "model"),
        ("load", "concurrency", "concurrency"),
        ("load", "requests", "requests"),
        ("load", "output_tokens", "output tokens"),
        ("setup", "gpu_type", "GPU type"),
        ("setup", "node_count", "node count"),
        ("setup", "fabric", "fabric"),
        ("details", "tool", "tool"),
        ("check", "runtime", "runtime"),
    ],
)
def test_unlike_runs_are_refused_with_the_difference(part, key, label):
    now = report_of(inference())
    check = now["checks"][0]
    {**check, "check": check, "load": check["details"]["load"]}[part][key] = "other"
    with pytest.raises(GateError, match=rf"differ in {label} \(\S+ in the baseline, other in this run\)\.$"):
        not_passed(now, report_of(inference()))


def test_a_fleet_is_not_compared_with_a_sample():
    with pytest.raises(GateError, match=r"scope \(sample in the baseline, fleet"):
        not_passed(report_of(fleet(4), TRAINING), report_of(nccl(), TRAINING))


@pytest.mark.parametrize(
    ("baseline", "message"),
    [
        (report_of(Outcome(errors=["It crashed."])), "status error .It crashed"),
        (report_of(Outcome(skip_reason="Asked.")), "status skipped"),
        (report_of(inference(), problems=["interrupted"]), "ended in an error"),
        (report_of(inference(violations=["Wrong values."])), "found a fault"),
        (report_of(inference(metrics={**inference_metrics(9000, 9), "inference-error-rate": 0.5})), "requests failed"),
        (report_of(nccl(), TRAINING), "did not run inference-perf"),
    ],
)
def test_an_unsound_baseline_is_refused(baseline, message):
    with pytest.raises(GateError, match=message):
        not_passed(report_of(inference()), baseline)


def test_a_baseline_that_only_missed_a_limit_serves():
    assert not_passed(report_of(inference(4000)), report_of(inference(4000))) == {}
