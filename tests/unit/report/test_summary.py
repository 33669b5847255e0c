import re

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.report.summary import summary
from ansible_collections.perfgate.gpu.plugins.module_utils.verdict.judge import new_verdict
from support.reports import TRAINING, Outcome, fleet, inference, report_of


def cells(text, name):
    return next(re.split(r"\s{2,}", line.strip()) for line in text.splitlines() if line.startswith(f"  {name}  "))


def test_a_row_has_the_measurement_both_limits_the_margin_and_the_source():
    text = summary(report_of(inference(throughput=4050), tolerance=0.1))
    assert text.startswith("FAILED: h100-eks-ubuntu-inference-dynamo\n")
    assert cells(text, "inference-throughput")[1:] == [
        "4,050 tokens/s",
        ">= 4500 (written >= 5000) *",
        "-10%",
        "failed",
        "h100-eks-ubuntu-inference-dynamo",
    ]
    assert "\n* provisional" in text
    assert (
        len({match.start(1) - match.start() for match in re.finditer(r"(?m)^ .*  (Status|passed|failed)  ", text)}) == 1
    )


def test_a_near_miss_is_not_rounded_into_a_pass():
    assert cells(summary(report_of(inference(throughput=4999.96))), "inference-throughput")[1:4:2] == [
        "4,999.96 tokens/s",
        "-0.0008%",
    ]


@pytest.mark.parametrize(("throughput", "hinted"), [(15000, False), (15001, True)])
def test_a_pass_by_over_three_times_a_provisional_floor_points_to_calibrate(throughput, hinted):
    assert ("calibrate" in summary(report_of(inference(throughput, ttft=1)))) == hinted


def test_a_measured_floor_gets_no_such_hint():
    report = report_of(inference())
    report["checks"][0]["constraints"][0]["provisional"] = False
    assert "calibrate" not in summary(report)


def test_what_was_not_done_is_plain_to_see():
    readiness = [{**new_verdict({"name": "OS.release.ID", "value": "ubuntu"}), "status": "not evaluated"}]
    text = summary(report_of(Outcome(skip_reason="Asked for."), readiness=readiness, phases_not_run=["deployment"]))
    assert text.startswith("PASSED (no performance was measured)")
    for part in ("inference-perf: skipped", "Asked for.", "not evaluated: OS.release.ID", "Not run: deployment"):
        assert part in text


def test_failed_readiness_names_its_nodes_and_remedy():
    verdict = new_verdict({"name": "OS.release.ID", "value": "ubuntu", "remediation": "Use the Ubuntu image."})
    verdict.update(status="failed", reason="OS.release.ID is cos", nodes=["gpu-7"])
    assert "OS.release.ID is cos (on gpu-7)\n  Use the Ubuntu image." in summary(
        report_of(inference(), readiness=[verdict])
    )


def test_leftovers_stand_apart_from_a_pass():
    text = summary(report_of(inference(leftovers=["Pod perfgate/stuck"])))
    assert text.startswith("PASSED: ")
    assert re.search(r"\n\nLEFT IN THE CLUSTER.*\n  Pod perfgate/stuck$", text)


def test_coverage_scaling_and_a_close_call_are_stated():
    outcome = inference(ttft=195, scale=0.75, left_out=[{"name": "gpu-2", "reason": "is cordoned"}])
    outcome.details["intervals"] = {"inference-ttft-p99": [190, 210]}
    text = summary(report_of(outcome))
    for part in ("GPUs on gpu-1", "gpu-2: is cordoned", "scaled to 75%", "confidence interval, 190 to 210 ms"):
        assert part in text


def test_a_long_log_keeps_its_ends_and_loses_its_control_characters():
    log = "\n".join(
        ["The worker crashed.", *["x" * 5000] * 500, "\x1b[31mCUDA\x1b[0m\x07 out\x1b]0;title\x07 of memory"]
    )
    text = summary(report_of(Outcome(errors=[log])))
    assert "The worker crashed." in text
    assert "  CUDA out of memory" in text
    assert len(text) < 32000
    assert text.replace("\n", "").isprintable()


def test_a_large_sick_fleet_stays_short():
    text = summary(report_of(fleet(1024, failed=range(300), untested=range(300, 600)), TRAINING))
    assert len(text.splitlines()) < 30
    assert "1,024 nodes: 300 failed, 300 not tested, 424 passed" in text
    assert re.search("Bad nodes: gpu-0000, .* and 280 more", text)


def test_a_partly_tested_fleet_is_no_plain_pass():
    assert summary(report_of(fleet(6), TRAINING)).startswith("PASSED: ")
    assert summary(report_of(fleet(6, untested=[5]), TRAINING)).startswith("PASSED (the fleet was only partly tested)")
