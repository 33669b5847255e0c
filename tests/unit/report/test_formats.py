import json
import math
from xml.etree import ElementTree

import jsonschema
import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.report.artifacts import artifacts
from ansible_collections.perfgate.gpu.plugins.module_utils.report.ctrf import ctrf
from ansible_collections.perfgate.gpu.plugins.module_utils.report.junit import junit
from ansible_collections.perfgate.gpu.plugins.module_utils.report.markdown import markdown
from ansible_collections.perfgate.gpu.plugins.module_utils.report.write import write_reports
from ansible_collections.perfgate.gpu.plugins.module_utils.verdict.judge import new_verdict
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.playbooks import ROOT
from support.reports import TRAINING, Outcome, fleet, inference, nccl, report_of

SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "schemas/report.schema.json").read_text()))
TOO_OLD = {**new_verdict({"name": "K8s.server.version", "value": ">= 1.34"}), "status": "failed", "reason": "too old"}
REPORTS = {
    "passed": lambda: report_of(inference(), phases_not_run=["conformance"]),
    "nccl": lambda: report_of(nccl(), TRAINING),
    "leftovers": lambda: report_of(inference(leftovers=["Pod perfgate/stuck"])),
    "warned": lambda: report_of(inference(), readiness=[{**TOO_OLD, "severity": "warning"}]),
    "slow": lambda: report_of(inference(throughput=4999)),
    "crashed": lambda: report_of(Outcome(errors=["The worker crashed.\nCUDA out of memory"])),
    "skipped": lambda: report_of(Outcome(skip_reason="Skipped on request."), floor_applies=True),
    "problem": lambda: report_of(inference(), problems=["No check produces the limit x."]),
    "not ready": lambda: report_of(inference(), readiness=[TOO_OLD]),
    "fleet": lambda: report_of(fleet(9, failed=[3], untested=[8]), TRAINING),
    "unexplained": lambda: {**report_of(inference()), "status": "error", "reason": "for no listed cause"},
    "unresolved": lambda: {**report_of(inference(), problems=["No such recipe."]), "recipe": {}, "checks": []},
}
PASSING = ("passed", "nccl", "leftovers", "warned")


@pytest.fixture(params=REPORTS)
def name(request):
    return request.param


def test_every_format_is_written_and_the_json_fits_its_schema(name, tmp_path):
    report = REPORTS[name]()
    write_reports(report, tmp_path / "new")
    files = sorted(path.name for path in (tmp_path / "new").iterdir())
    assert files == ["ctrf.json", "junit.xml", "report.html", "report.json", "report.md"]
    stored = json.loads((tmp_path / "new/report.json").read_text())
    assert stored == report
    SCHEMA.validate(stored)


def test_the_schema_is_valid_and_can_refuse():
    SCHEMA.check_schema(SCHEMA.schema)
    report = REPORTS["passed"]()
    del report["checks"][0]["constraints"][0]["expected"]
    assert not SCHEMA.is_valid(report)


def test_ctrf_fits_its_published_schema(name, shared_data):
    jsonschema.validate(ctrf(REPORTS[name]()), json.loads((shared_data / "ctrf.schema.json").read_text()))


def test_ci_formats_are_green_only_when_the_run_passed(name):
    report = REPORTS[name]()
    results, root = ctrf(report)["results"], ElementTree.fromstring(junit(report))
    red = len(root.findall(".//failure") + root.findall(".//error"))
    assert (report["status"] == "passed") == (name in PASSING) == (red == 0)
    assert results["summary"]["failed"] == red == int(root.get("failures")) + int(root.get("errors"))
    assert results["summary"]["tests"] == len(results["tests"]) == len(root.findall(".//testcase"))


def test_a_phase_that_did_not_run_is_never_a_pass():
    tests = {test["name"]: test["status"] for test in ctrf(REPORTS["passed"]())["results"]["tests"]}
    assert tests == {"inference-perf": "passed", "conformance": "skipped"}


def test_junit_keeps_an_error_apart_from_a_violation():
    assert ElementTree.fromstring(junit(REPORTS["crashed"]())).find(".//error").text.endswith("CUDA out of memory")
    assert "inference-throughput" in ElementTree.fromstring(junit(REPORTS["slow"]())).find(".//failure").get("message")


def test_a_value_that_is_not_finite_is_stored_as_null(tmp_path):
    write_reports(
        report_of(inference(metrics={"inference-throughput": math.nan, "inference-ttft-p99": math.inf})), tmp_path
    )
    stored = json.loads((tmp_path / "report.json").read_text(), parse_constant=pytest.fail)
    assert stored["checks"][0]["metrics"] == {"inference-throughput": None, "inference-ttft-p99": None}


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(GateError, match=r"Cannot write .*file/report\.json"):
        write_reports(REPORTS["passed"](), tmp_path / "file")


FRAGMENTS = [
    "<img src=x>",
    "`",
    "```",
    "|",
    "\n",
    "\r",
    "\n\n# ",
    "[a](b)",
    "]]>",
    "&",
    "\x00",
    "\x1b[2J",
    "\ud800",
    "\uffff",
    "\\",
]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=8).map("".join))
def test_text_from_logs_and_recipes_stays_text(text):
    report = report_of(inference(violations=[text + "!"], notes=[text], leftovers=[text]), problems=[text])
    report["recipe"] = {"metadata": {"name": text}}
    report["checks"][0]["constraints"][0].update(name=text, source=text, expected=text)
    assert ElementTree.fromstring(junit(report).encode()).find(".//failure") is not None
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown(report))
    kinds = [token.type for block in blocks for token in [block, *(block.children or [])]]
    assert not {"html_inline", "html_block", "link_open", "image", "em_open"} & set(kinds)
    assert (kinds.count("heading_open"), kinds.count("tr_open")) == (3, 4)


def test_artifacts_say_what_failed():
    found = artifacts(REPORTS["slow"]())
    assert all(key.startswith("perfgate_") for key in found)
    assert (found["perfgate_status"], found["perfgate_passed"]) == ("failed", False)
    assert found["perfgate_metrics"]["inference-throughput"] == 4999
    assert [(entry["name"], entry["expected"], entry["actual"]) for entry in found["perfgate_violations"]] == [
        ("inference-throughput", ">= 5000", 4999)
    ]
    assert "CUDA out of memory" in artifacts(REPORTS["crashed"]())["perfgate_checks"]["inference-perf"]["reason"]


def test_artifacts_list_every_bad_node_for_a_later_step():
    found = artifacts(report_of(fleet(200, failed=range(50), untested=[199]), TRAINING))
    assert found["perfgate_bad_nodes"] == list(found["perfgate_bad_node_reasons"]) == [f"gpu-{n:04}" for n in range(50)]
    assert found["perfgate_untested_nodes"] == ["gpu-0199"]
