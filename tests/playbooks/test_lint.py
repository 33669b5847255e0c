import json

from support.playbooks import run_playbook
from support.recipes import performance, write_overlay


def test_the_shipped_catalog_is_clean(tmp_path):
    result = run_playbook("perfgate.gpu.lint", {"gate_report_dir": tmp_path / "new", "recipe": ""})
    assert result.returncode == 0, result.stdout
    assert json.loads((tmp_path / "new" / "lint.json").read_text()) == {"findings": []}


def test_findings_are_printed_written_and_fail_the_play(tmp_path):
    gate = performance('name: inference-throughput, value: ">= 1"', checks="inference-perf")
    write_overlay(tmp_path, "no-runtime", f"base: h100-eks-inference\n{gate}")
    write_overlay(tmp_path, "own-runtime", f"base: h100-eks-inference\ncomponentRefs: [{{name: own}}]\n{gate}")
    write_overlay(tmp_path, "typo", "'{{ 6 * 7 }}': 1")
    runtimes = json.dumps({"own": {"check": "inference-perf", "component": "own", "role": "own"}})
    variables = {"gate_recipe_paths": [tmp_path], "gate_report_dir": tmp_path, "gate_runtimes": runtimes}
    result = run_playbook("perfgate.gpu.lint", variables)
    assert result.returncode == 2, result.stdout
    findings = json.loads((tmp_path / "lint.json").read_text())["findings"]
    assert [(entry["recipe"], entry["rule"]) for entry in findings] == [
        ("no-runtime", "cannot-run"),
        ("typo", "unknown-key"),
    ]
    assert all(result.stdout.count(entry["message"]) == 1 for entry in findings)


def test_a_wrong_folder_fails_and_leaves_no_stale_report(tmp_path):
    (tmp_path / "lint.json").write_text('{"findings": []}')
    result = run_playbook("perfgate.gpu.lint", {"gate_catalog": tmp_path / "absent", "gate_report_dir": tmp_path})
    assert result.returncode == 2
    assert "is not a folder" in result.stdout
    assert not (tmp_path / "lint.json").exists()
