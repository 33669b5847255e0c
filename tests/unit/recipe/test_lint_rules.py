import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.catalog import load_catalog
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.lint import lint, lint_one
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from support.recipes import NCCL, SHIPPED, performance, write_overlay

REGISTRY = Registry.load(SHIPPED)
TRAINING = "base: h100-eks-training\n"
NIM = "base: h100-eks-ubuntu-inference-nim\n"


def private(folder):
    return load_catalog(SHIPPED, REGISTRY, paths=[str(folder)])


def rules(findings):
    return [(finding.recipe, finding.rule) for finding in findings]


@pytest.mark.parametrize(
    ("spec", "rule", "text"),
    [
        (TRAINING + performance(checks="", more="constraints: []"), "floor", "sibling h100-eks-training has nccl"),
        (
            "base: h100-eks-inference\n"
            + performance('name: inference-throughput, value: "> 1"', checks="inference-perf"),
            "cannot-run",
            "no runtime",
        ),
        ("constraints: [{name: K8s.server.verison, value: '> 1'}]", "cannot-run", "Did you mean 'K8s.server.version'"),
        (TRAINING + performance('name: inference-ttft-p99, value: "< 1"'), "orphan-limit", "inference-ttft-p99"),
        (TRAINING + performance(f'name: {NCCL}, value: ">= 0"'), "cannot-fail", "however bad"),
        (TRAINING + performance(f'name: {NCCL}, value: "<= 300"'), "cannot-fail", "higher is better"),
        (NIM + performance('name: inference-error-rate, value: "<= 1"'), "cannot-fail", "however bad"),
        (TRAINING + performance(f'name: {NCCL}, value: "> 9", severity: warning'), "cannot-fail", "is a warning"),
        (TRAINING + "criteria: {service: eks, accelerator: h100, os: rhel}", "loose-criteria", "intent=training"),
        (
            "criteria: {service: eks, accelerator: h100, intent: training}\n"
            + performance(f'name: {NCCL}, value: "> 400"'),
            "shadowed",
            "loses to h100-eks-training",
        ),
        (
            "base: h100-eks-ubuntu-training\nconstraints: [{name: OS.release.ID, value: x}]",
            "mixin-conflict",
            "os-ubuntu",
        ),
    ],
)
def test_rule(tmp_path, spec, rule, text):
    path = write_overlay(tmp_path, "acme", spec)
    (finding,) = lint(private(tmp_path), REGISTRY)
    assert (finding.recipe, finding.rule) == ("acme", rule)
    assert finding.message.startswith(f"{path}:")
    assert text in finding.message


def test_every_fault_is_reported_at_once_and_only_once(tmp_path):
    write_overlay(tmp_path, "a", "base: b")
    write_overlay(tmp_path, "b", "base: a")
    write_overlay(tmp_path, "into-cycle", "base: b")
    (tmp_path / "garbled.yaml").write_text("spec: [")
    write_overlay(tmp_path, "child-of-garbled", "base: garbled")
    write_overlay(tmp_path, "no-gate", "criteria: {service: eks, accelerator: a100, intent: training}")
    write_overlay(tmp_path, "typos", "criteria: {service: eks}\nmixns: []\n" + performance(checks="nope"))
    assert rules(lint(private(tmp_path), REGISTRY)) == [
        ("a", "cycle"),
        ("garbled", "syntax"),
        ("no-gate", "floor"),
        ("typos", "unknown-key"),
        ("typos", "unknown-name"),
    ]


def test_one_recipe_is_linted_alone(tmp_path):
    path = write_overlay(tmp_path, "bare", TRAINING + performance(checks="", more="constraints: []"))
    catalog = private(tmp_path)
    assert lint_one("h100-eks-training", catalog, REGISTRY) == []
    assert rules(lint_one(str(path), catalog, REGISTRY)) == [("bare", "floor")]
    query = "service=aks,accelerator=gb200,intent=training"
    assert rules(lint_one(query, catalog, REGISTRY)) == [("aks-gb200-training", "floor")]
