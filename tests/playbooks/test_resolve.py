import re

from support.playbooks import run_playbook
from support.recipes import performance, write_overlay

EMPTY_SURVEY = dict.fromkeys(("recipe", "gate_catalog", "gate_recipe_paths", "gate_runtimes", "gate_fabrics"), "")


def test_with_no_recipe_it_lists_them():
    result = run_playbook("perfgate.gpu.resolve", EMPTY_SURVEY)
    assert result.returncode == 0, result.stdout
    assert re.search(r"^h100-eks-training +nccl-all-reduce-bw +service=eks", result.stdout, re.MULTILINE)


def test_it_prints_sources_and_keeps_braces_as_text(tmp_path):
    spec = performance('name: inference-model, value: "{{ 6 * 7 }}"')
    write_overlay(tmp_path, "site/mine", f"base: h100-eks-ubuntu-inference-nim\n{spec}")
    variables = {"recipe": "mine", "gate_recipe_paths": "./site"}
    result = run_playbook("perfgate.gpu.resolve", variables, "-v", "--check", cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    assert re.search(r"inference-model +\{\{ 6 \* 7 \}\} +from mine", result.stdout)
    assert re.search(r"inference-throughput +>= 1000 +from h100-eks-ubuntu-inference-nim +provisional", result.stdout)
    assert '"value": "{{ 6 * 7 }}"' in result.stdout


def test_a_mistake_fails_with_its_place_and_no_traceback(tmp_path):
    write_overlay(tmp_path, "mine", performance(checks="inference-pref"))
    result = run_playbook("perfgate.gpu.resolve", {"recipe": "./mine.yaml"}, cwd=tmp_path)
    assert result.returncode == 2
    assert "mine.yaml:6: unknown check 'inference-pref'. Did you mean 'inference-perf'?" in result.stdout
    assert "Traceback" not in result.stdout
