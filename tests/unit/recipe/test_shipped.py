import json

import jsonschema
import pytest
import yaml
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe import constraints, criteria, overlay
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.catalog import load_catalog
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.gates import plan_gates
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.lint import lint
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve, resolve_in
from support.playbooks import ROOT
from support.recipes import NCCL, SHIPPED, limits, performance, write_overlay

REGISTRY = Registry.load(SHIPPED)
CATALOG = load_catalog(SHIPPED, REGISTRY)
EXAMPLES = ROOT / "examples" / "overlays"
SCHEMA = json.loads((ROOT / "schemas" / "overlay.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
DYNAMO = {"inference-throughput": ">= 5000", "inference-ttft-p99": "<= 200", "inference-model": "Qwen/Qwen3-0.6B"}
SATURATION = {"inference-throughput": ">= 50000", "inference-concurrency-per-gpu": "256"}


def test_the_catalog_and_the_examples_are_clean():
    assert lint(CATALOG, REGISTRY) == []
    assert lint(load_catalog(SHIPPED, REGISTRY, paths=[str(EXAMPLES)]), REGISTRY) == []


@pytest.mark.parametrize(
    ("name", "carriers", "stated"),
    [
        ("h100-eks-ubuntu-inference-dynamo", ["dynamo"], DYNAMO),
        ("h100-gke-cos-inference-dynamo", ["dynamo"], DYNAMO),
        ("h100-eks-ubuntu-inference-dynamo-saturation", ["dynamo"], SATURATION),
        ("h100-eks-ubuntu-inference-nim", ["nim"], {"inference-throughput": ">= 1000"}),
        ("h100-eks-training", ["efa"], {NCCL: ">= 300"}),
        ("h100-gke-cos-training", ["tcpxo"], {NCCL: ">= 300"}),
        ("h100-aks-training", ["infiniband"], {NCCL: ">= 150"}),
        ("h100-bcm-training", ["generic"], {NCCL: ">= 40"}),
        ("gb200-eks-training", ["efa-gb200", "nvls"], {f"{NCCL}-net": ">= 40", f"{NCCL}-nvls": ">= 500"}),
        ("gb200-oke-training", ["nvls"], {f"{NCCL}-nvls": ">= 500"}),
    ],
)
def test_gates(name, carriers, stated):
    recipe = resolve_in(name, CATALOG, REGISTRY)
    assert [gate.runtime or gate.fabric for gate in plan_gates(recipe, REGISTRY).gates] == carriers
    assert stated.items() <= limits(recipe).items()


def test_every_limit_is_provisional_and_only_what_runs_is_declared():
    for name in CATALOG.overlays:
        recipe = resolve_in(name, CATALOG, REGISTRY)
        assert recipe["validation"].keys() <= {"performance"}
        for entry in recipe["validation"].get("performance", {}).get("constraints", []):
            assert entry.get("provisional", False) == (entry["name"] in REGISTRY.metrics), name


def test_criteria_never_choose_the_saturation_load():
    recipe = resolve("service=eks,accelerator=h100,os=ubuntu,intent=inference,platform=dynamo", SHIPPED)
    assert recipe["metadata"]["name"] == "h100-eks-ubuntu-inference-dynamo"


@pytest.mark.parametrize("name", ["gb200-eks-inference", "gb200-eks-ubuntu-inference"])
def test_gb200_inference_has_nccl_checks_only_by_opting_in(name):
    assert resolve(name, SHIPPED)["validation"] == {}
    plan = plan_gates(resolve(name, SHIPPED, paths=[str(EXAMPLES)]), REGISTRY)
    assert [gate.fabric for gate in plan.gates] == ["efa-gb200", "nvls"]
    assert not plan.floor_applies


def recipe_files(folder):
    return [*folder.glob("overlays/*.yaml"), *folder.glob("mixins/*.yaml")]


def test_the_schema_accepts_our_files():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    for path in [*recipe_files(SHIPPED), *EXAMPLES.iterdir()]:
        VALIDATOR.validate(yaml.safe_load(path.read_text()))


def test_the_schema_accepts_aicrs_files(shared_data):
    for path in recipe_files(shared_data / "aicr-2026-07"):
        VALIDATOR.validate(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize(
    "spec",
    [
        "constrants: []",
        performance(checks="inference-pref"),
        performance('name: inference-thruput, value: ">= 5"'),
        performance('name: inference-throughput, value: "=> 5"'),
        performance('name: inference-throughput, value: ">= 5,000"'),
        'constraints: [{name: inference-throughput, value: ">= 5"}]',
    ],
)
def test_the_schema_refuses_mistakes(tmp_path, spec):
    assert not VALIDATOR.is_valid(yaml.safe_load(write_overlay(tmp_path, "mine", spec).read_text()))


def test_the_schema_names_what_the_reader_knows():
    spec = SCHEMA["properties"]["spec"]["properties"]
    phase = spec["validation"]["properties"]["performance"]["properties"]
    names = phase["constraints"]["items"]["allOf"][1]["then"]["properties"]["name"]["enum"]
    assert tuple(spec) == overlay.BODY_KEYS[overlay.OVERLAY]
    assert tuple(spec["criteria"]["properties"]) == criteria.KEYS
    assert tuple(spec["componentRefs"]["items"]["properties"]) == overlay.COMPONENT_KEYS
    assert tuple(phase) == overlay.PHASE_KEYS
    assert tuple(SCHEMA["definitions"]["constraint"]["properties"]) == constraints.KEYS
    assert phase["checks"]["items"]["enum"] == list(REGISTRY.checks)
    assert names == [*REGISTRY.metrics, *REGISTRY.settings]
