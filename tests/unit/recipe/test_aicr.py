import json

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.catalog import load_catalog
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.gates import plan_gates
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.lint import lint
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.merge import is_enabled
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve, resolve_in
from support.recipes import SHIPPED, limits, values

REGISTRY = Registry.load(SHIPPED)


@pytest.fixture(scope="module")
def july(shared_data):
    return load_catalog(SHIPPED, REGISTRY, str(shared_data / "aicr-2026-07"))


def digest(recipe):
    return {
        "criteria": recipe["criteria"],
        "appliedOverlays": recipe["metadata"]["appliedOverlays"],
        "constraints": values(recipe["constraints"]),
        "components": sorted(entry["name"] for entry in recipe["componentRefs"]),
        "disabledComponents": sorted(entry["name"] for entry in recipe["componentRefs"] if not is_enabled(entry)),
        "validation": {
            name: {"checks": phase["checks"], "constraints": values(phase["constraints"])}
            for name, phase in recipe["validation"].items()
        },
    }


def test_every_overlay_resolves_as_aicr_does_by_name_and_by_criteria(july, shared_data):
    expected = json.loads((shared_data / "aicr-2026-07.resolved.json").read_text())
    assert len(expected) == 96
    for name, result in expected.items():
        assert digest(resolve_in(name, july, REGISTRY)) == result, name
        assert digest(resolve_in(result["criteria"], july, REGISTRY)) == result, name


def test_aicrs_own_output_loads_and_agrees_down_to_the_overrides(july, shared_data):
    files = sorted((shared_data / "recipe-results").iterdir())
    assert len(files) == 3
    for path in files:
        theirs = resolve(str(path), SHIPPED)
        ours = resolve_in(path.stem, july, REGISTRY)
        assert theirs["metadata"]["name"] == path.stem
        assert digest(theirs) == digest(ours)
        components = {component["name"]: component for component in theirs["componentRefs"]}
        for component in ours["componentRefs"]:
            assert component.items() <= components[component["name"]].items()


def test_aicrs_output_plans_its_gate_or_fails_the_floor(shared_data):
    folder = shared_data / "recipe-results"
    dynamo = plan_gates(resolve(str(folder / "h100-gke-cos-inference-dynamo.yaml"), SHIPPED), REGISTRY)
    assert [(gate.runtime, gate.problem) for gate in dynamo.gates] == [("dynamo", None)]
    assert dynamo.phases_not_run == ["deployment", "conformance"]
    nim = plan_gates(resolve(str(folder / "h100-eks-ubuntu-inference-nim.yaml"), SHIPPED), REGISTRY)
    assert "checks: [inference-perf]" in nim.problems[0]


def test_lint_finds_the_gates_that_the_may_catalog_lacks(shared_data):
    findings = lint(load_catalog(SHIPPED, REGISTRY, str(shared_data / "aicr-2026-05")), REGISTRY)
    floors = {finding.recipe: finding.message for finding in findings if finding.rule == "floor"}
    for name in ("h100-gke-cos-inference-dynamo", "h100-eks-ubuntu-inference-nim"):
        assert "sibling h100-eks-ubuntu-inference-dynamo has inference-perf" in floors[name]
    assert "gb200-eks-inference" not in {finding.recipe for finding in findings}


def test_lint_finds_only_missing_gates_in_the_july_catalog(july):
    assert {finding.rule for finding in lint(july, REGISTRY)} == {"floor"}


def test_shipped_recipes_keep_aicrs_names_criteria_and_nccl_floors(july):
    shipped = load_catalog(SHIPPED, REGISTRY)
    assert shipped.overlays.keys() - july.overlays.keys() == {"h100-eks-ubuntu-inference-dynamo-saturation"}
    for name in shipped.overlays.keys() & july.overlays.keys():
        ours, theirs = (resolve_in(name, catalog, REGISTRY) for catalog in (shipped, july))
        assert ours["criteria"] == theirs["criteria"]
        if "training" in name and "performance" in theirs["validation"]:
            assert limits(ours) == limits(theirs)
