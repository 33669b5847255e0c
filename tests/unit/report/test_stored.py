import json
from pathlib import Path

import jsonschema
import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.report.baseline import compare
from ansible_collections.perfgate.gpu.plugins.module_utils.report.calibrate import calibrate
from ansible_collections.perfgate.gpu.plugins.module_utils.report.stored import MAX_BYTES, is_report, load_report
from ansible_collections.perfgate.gpu.plugins.module_utils.report.write import write_reports
from support.playbooks import ROOT
from support.reports import SPECS

# Written by release 0.1.0 against the stand-in server. Never regenerate it: every later release must open it.
VERSION_1 = Path(__file__).parent / "data/report-v1.json"
TEXT = VERSION_1.read_text()


def test_a_version_1_report_serves_every_purpose(tmp_path):
    report = load_report(VERSION_1)
    jsonschema.validate(report, json.loads((ROOT / "schemas/report.schema.json").read_text()))
    assert {verdict["status"] for verdict in compare(report["checks"][0], report, SPECS, 0.05, 0.25)} == {"passed"}
    assert ">= 6992" in calibrate([report], SPECS)
    write_reports(report, tmp_path)
    assert is_report(tmp_path)
    assert load_report(tmp_path) == report


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), json.dumps(dict(reversed(json.loads(TEXT).items())))],
    ids=["bom", "crlf", "reordered"],
)
def test_a_report_that_another_tool_saved_reads_the_same(tmp_path, text):
    (tmp_path / "saved").write_bytes(text.encode())
    assert is_report(tmp_path / "saved")
    assert load_report(tmp_path / "saved") == json.loads(TEXT)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        (TEXT[:900], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not a perfgate report"),
        ('{"reportFormat": "CTRF"}', "not a perfgate report"),
        ('{"schema_version": 2, "anything": 1}', "schema version 2, and this release reads up to version 1. Upgrade"),
        (TEXT.replace('"metrics"', '"figures"'), r"damaged: checks\[0\].metrics"),
    ],
    ids=range(7),
)
def test_anything_else_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "given.json").write_text(text)
    with pytest.raises(GateError, match=f"given.json .*{message}"):
        load_report(tmp_path / "given.json")


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(GateError, match=r"Cannot read the report .*report\.json: No such file"):
        load_report(tmp_path)
    with (tmp_path / "report.json").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(GateError, match="too large"):
        load_report(tmp_path)


@pytest.mark.parametrize("text", ["# nThread 1 nGpus 1", '{"schema_version": "1.0", "aiperf_version": "0.7.0"}', ""])
def test_another_tool_s_results_are_no_report(tmp_path, text):
    (tmp_path / "results").write_text(text)
    assert not is_report(tmp_path / "results")
    assert not is_report(tmp_path / "absent")
