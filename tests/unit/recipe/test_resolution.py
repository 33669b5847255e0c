import copy
import json

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.catalog import load_catalog
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.merge import deep_merge, is_enabled, merge_phase
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve, resolve_in
from hypothesis import given, settings
from hypothesis import strategies as st
from support.recipes import NCCL, SHIPPED, limits, performance, values, write_overlay

REGISTRY = Registry.load(SHIPPED)
TRAINING = "criteria: {service: eks, accelerator: h100, intent: training}"
QUICK = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def floor(number):
    return performance(f'name: {NCCL}, value: ">= {number}"')


def own(tmp_path, recipe):
    return resolve(recipe, SHIPPED, str(tmp_path))


def test_order_is_base_then_by_specificity_then_by_name(tmp_path):
    write_overlay(tmp_path, "base")
    write_overlay(tmp_path, "z-all", "criteria: {intent: any}")
    write_overlay(tmp_path, "cloud", "criteria: {service: eks}")
    write_overlay(tmp_path, "deep/er/gpu", "criteria: {accelerator: h100}")
    write_overlay(tmp_path, "b-leaf", "base: cloud\ncriteria: {service: eks, accelerator: h100}")
    write_overlay(tmp_path, "a-leaf", "criteria: {service: eks, accelerator: h100}")
    write_overlay(tmp_path, "other", "criteria: {service: gke}")
    write_overlay(tmp_path, "never", "base: cloud")
    expected = ["base", "z-all", "gpu", "a-leaf", "cloud", "b-leaf"]
    for recipe in ({"service": "eks", "accelerator": "h100"}, "a-leaf", "b-leaf"):
        assert own(tmp_path, recipe)["metadata"]["appliedOverlays"] == expected


@pytest.mark.parametrize(
    "recipe",
    [
        {"Service": "EKS", "accelerator": " H100 ", "intent": "Training", "os": "", "platform": None, "nodes": 0},
        "service=eks,accelerator=h100,intent=training",
        " service = EKS, accelerator=h100\nintent=training\n",
        '{"service": "eks", "accelerator": "h100", "intent": "training", "os": "any"}',
    ],
)
def test_criteria_in_any_form_and_case(recipe):
    assert resolve(recipe, SHIPPED) == resolve("h100-eks-training", SHIPPED)


def test_service_aliases_and_nodes(tmp_path):
    write_overlay(tmp_path, "shift", "criteria: {service: OpenShift}")
    write_overlay(tmp_path, "own", "criteria: {service: self-managed, nodes: 4}")
    assert own(tmp_path, "service=ocp")["metadata"]["appliedOverlays"] == ["shift"]
    assert own(tmp_path, "service=self-managed,nodes=4")["criteria"] == {"nodes": 4}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("service=eks,accelerator=h10", "accelerator=h10.*Did you mean 'h100'.*gb200, h100"),
        ("service=gke,accelerator=h100,intent=training", r"service=gke.*h100-gke-cos-training \(.*os=cos"),
        ("service=eks,accelerator=h100,intent=inference,platform=nim", "platform=nim.*h100-eks-ubuntu-inference-nim"),
        ("service=eks,nodes=4", "nodes=4"),
        ("servce=eks", "Did you mean 'service'"),
        ("service=eks,intent=trainig", "Did you mean 'training'"),
        ("service=eks,service=gke", "twice"),
        ("service=eks,h100", "cannot be read as criteria"),
        ({"service": ["eks"]}, "one word"),
        ({}, "select nothing"),
        (" ", "is empty"),
        (["a"], "cannot be read"),
        ("h100-eks-trainig", "Did you mean 'h100-eks-training'"),
        ("./absent.yaml", "absent.yaml: cannot be read"),
        ("x" * 5000, "longer than"),
        (str(SHIPPED / "mixins" / "os-ubuntu.yaml"), "is a mixin"),
    ],
)
def test_what_cannot_be_honoured_is_refused(query, message):
    with pytest.raises(GateError, match=message):
        resolve(query, SHIPPED)


def test_an_overlay_without_criteria_wins_as_a_file_and_by_name_and_never_matches(tmp_path):
    path = write_overlay(tmp_path, "calibrated", f"base: h100-eks-training\n{floor(410)}")
    write_overlay(tmp_path, "site", f"{TRAINING}\n{floor(350)}")
    paths = [str(tmp_path)]
    for recipe in (
        resolve(str(path), SHIPPED),
        resolve(str(path), SHIPPED, paths=paths),
        resolve("calibrated", SHIPPED, paths=paths),
    ):
        assert recipe["criteria"] == {"service": "eks", "accelerator": "h100", "intent": "training"}
        phase = recipe["validation"]["performance"]
        assert phase["constraints"] == [{"name": NCCL, "value": ">= 410", "source": "calibrated"}]
        assert phase["checkSources"] == {NCCL: "h100-eks-training"}
    assert limits(resolve("h100-eks-training", SHIPPED, paths=paths)) == {NCCL: ">= 350"}


def test_an_overlay_without_criteria_keeps_all_that_its_base_resolves_to(tmp_path):
    write_overlay(tmp_path, "mine", "base: h100-eks-training")
    write_overlay(tmp_path, "site", f"{TRAINING}\n{floor(350)}")
    assert limits(resolve("mine", SHIPPED, paths=[str(tmp_path)])) == {NCCL: ">= 350"}


def test_the_users_own_overlay_does_not_lose_by_the_alphabet(tmp_path):
    path = write_overlay(tmp_path, "acme", f"{TRAINING}\n{floor(450)}")
    assert limits(resolve(str(path), SHIPPED)) == {NCCL: ">= 450"}
    assert limits(resolve("acme", SHIPPED, paths=[str(tmp_path)])) == {NCCL: ">= 450"}


def test_criteria_left_out_come_from_the_base(tmp_path):
    path = write_overlay(tmp_path, "mine", "base: h100-eks-training\ncriteria: {service: eks}")
    assert resolve(str(path), SHIPPED)["criteria"]["intent"] == "training"


def test_a_private_overlay_replaces_the_shipped_one_of_its_name(tmp_path):
    write_overlay(tmp_path, "h100-eks-training", TRAINING)
    assert resolve("h100-eks-ubuntu-training", SHIPPED, paths=[str(tmp_path)])["validation"] == {}


@pytest.mark.parametrize(
    ("phase", "checks", "stated"),
    [
        ("null", [NCCL], {NCCL: ">= 300"}),
        ("{checks: null, constraints: null}", [NCCL], {NCCL: ">= 300"}),
        ("{checks: [inference-perf]}", [NCCL, "inference-perf"], {NCCL: ">= 300"}),
        ("{checks: []}", [], {NCCL: ">= 300"}),
        ("{checks: [], constraints: []}", [], {}),
    ],
)
def test_an_empty_list_clears_and_null_inherits(tmp_path, phase, checks, stated):
    path = write_overlay(tmp_path, "mine", f"base: h100-eks-training\nvalidation: {{performance: {phase}}}")
    recipe = resolve(str(path), SHIPPED)
    assert (recipe["validation"]["performance"]["checks"], limits(recipe)) == (checks, stated)


def test_limits_timeouts_and_node_selection_are_replaced_whole(tmp_path):
    first = f'name: {NCCL}, value: ">= 8", unit: Gb/s, severity: warning, remediation: Call'
    write_overlay(tmp_path, "a", performance(first, more="timeout: 1h, nodeSelection: {maxNodes: 4}"))
    write_overlay(
        tmp_path,
        "b",
        "base: a\n" + performance(f"name: {NCCL}, value: '>= 9'", more="nodeSelection: {selector: {x: true}}"),
    )
    phase = own(tmp_path, "b")["validation"]["performance"]
    assert phase["constraints"] == [{"name": NCCL, "value": ">= 9", "source": "b"}]
    assert (phase["timeout"], phase["nodeSelection"]) == ("1h", {"selector": {"x": "true"}})


def test_components_merge_by_field(tmp_path):
    write_overlay(
        tmp_path, "a", "componentRefs: [{name: c, version: 1.10, dependencyRefs: [x], overrides: {p: {q: 1, r: 2}}}]"
    )
    write_overlay(
        tmp_path,
        "b",
        "base: a\ncomponentRefs: [{name: c, dependencyRefs: [y, x], overrides: {p: {r: 3}, enabled: false}}]",
    )
    (component,) = own(tmp_path, "b")["componentRefs"]
    overrides = {"p": {"q": 1, "r": 3}, "enabled": False}
    assert component == {"name": "c", "version": "1.10", "dependencyRefs": ["x", "y"], "overrides": overrides}
    assert not is_enabled(component)


def test_mixins_accumulate_once_and_may_not_redefine(tmp_path):
    again = write_overlay(tmp_path, "again", "base: h100-eks-ubuntu-training\nmixins: [os-ubuntu]")
    assert values(resolve(str(again), SHIPPED)["constraints"])["OS.release.ID"] == "ubuntu"
    clash = write_overlay(tmp_path, "clash", "base: h100-eks-ubuntu-training\nmixins: [os-talos]")
    with pytest.raises(GateError, match=r"clash.yaml:4: the mixin 'os-talos' may not redefine OS.release.ID"):
        resolve(str(clash), SHIPPED)


def test_other_kinds_and_folders_are_passed_over(tmp_path):
    write_overlay(tmp_path, "only")
    (tmp_path / "registry.yaml").write_text("apiVersion: aicr.run/v1alpha2\nkind: ComponentRegistry\n")
    (tmp_path / "query.yaml").write_text("apiVersion: aicr.run/v1alpha2\nkind: RecipeCriteria\nspec: {os: cos}\n")
    (tmp_path / "lint.json").write_text('{"findings": []}')
    (tmp_path / "loop").symlink_to(tmp_path)
    for folder in ("components", "checks", ".git"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.yaml").write_text("{{ not yaml")
    catalog = load_catalog(SHIPPED, REGISTRY, str(tmp_path))
    assert (list(catalog.overlays), catalog.faults) == (["only"], [])


def test_a_resolved_recipe_reads_back_unchanged(tmp_path):
    recipe = resolve("h100-eks-ubuntu-inference-dynamo-saturation", SHIPPED)
    recipe["constraints"][0]["remediation"] = "\U0001f680 C:\\ud83d\\ude80"
    (tmp_path / "saved.json").write_text(json.dumps(recipe, indent="\t"))
    assert resolve(str(tmp_path / "saved.json"), SHIPPED) == recipe


def test_an_answer_shares_nothing_with_the_next():
    catalog = load_catalog(SHIPPED, REGISTRY)
    first = resolve_in("h100-eks-training", catalog, REGISTRY)
    first["validation"]["performance"]["constraints"][0]["value"] = ">= 1"
    assert limits(resolve_in("h100-eks-training", catalog, REGISTRY)) == {NCCL: ">= 300"}


names = st.lists(st.sampled_from("abcd"), unique=True)
trees = st.dictionaries(
    st.sampled_from("ab"),
    st.recursive(st.integers(), lambda inner: st.dictionaries(st.sampled_from("ab"), inner), max_leaves=4),
)


@QUICK
@given(st.lists(names.filter(bool), min_size=1, max_size=4))
def test_merging_loses_no_check_or_limit_and_the_last_limit_wins(layers):
    merged = {}
    for number, layer in enumerate(layers):
        constraints = [{"name": name, "value": number} for name in layer]
        merged = merge_phase(
            merged, {"checks": layer, "checkSources": dict.fromkeys(layer, number), "constraints": constraints}
        )
    last = {name: number for number, layer in enumerate(layers) for name in layer}
    assert (merged["checks"], values(merged["constraints"])) == (list(last), last)


@QUICK
@given(trees, trees)
def test_deep_merge_is_idempotent_and_changes_neither_side(under, over):
    before = copy.deepcopy((under, over))
    merged = deep_merge(under, over)
    assert deep_merge(merged, over) == merged
    assert merged.keys() == under.keys() | over.keys()
    assert (under, over) == before
