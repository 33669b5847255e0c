import contextlib
import json
import re
from pathlib import Path

import pytest
import yaml
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.catalog import load_catalog
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.gates import plan_gates
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.lint import lint
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.overlay import read_overlay
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve, resolve_in
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.source import MAX_BYTES, parse_source
from hypothesis import given, settings
from hypothesis import strategies as st
from support.recipes import NCCL, SHIPPED, limits, performance, values, write_overlay

REGISTRY = Registry.load(SHIPPED)
CATALOG = load_catalog(SHIPPED, REGISTRY)
QUICK = settings(derandomize=True, max_examples=150, deadline=None, database=None)
BOMB = "x0: &a0 [a, a, a, a, a, a, a, a, a]\n" + "".join(
    f"x{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


def limit(value, name=NCCL):
    """The value is on line 10."""
    return f"validation:\n  performance:\n    constraints:\n      - name: {name}\n        value: {value}"


def assert_one_message(folder, path, line, message):
    with pytest.raises(GateError) as raised:
        resolve_in(str(path), CATALOG, REGISTRY)
    assert re.match(rf"{re.escape(str(path))}:{line}: .*{message}", str(raised.value)), raised.value
    findings = lint(load_catalog(SHIPPED, REGISTRY, str(folder)), REGISTRY)
    assert [finding.message for finding in findings] == [str(raised.value)]


@pytest.mark.parametrize(
    ("spec", "line", "message"),
    [
        ("constrants: []", 6, "Did you mean 'constraints'"),
        ("validation:\n  perfomance: {}", 7, "Did you mean 'performance'"),
        ("criteria: {acelerator: h100}", 6, "Did you mean 'accelerator'"),
        ("criteria: {intent: trainng}", 6, "Did you mean 'training'"),
        (performance(checks="inference-pref"), 6, "Did you mean 'inference-perf'"),
        (limit('"<= 1 s"', "inference-tftt-p99"), 9, "Did you mean 'inference-ttft-p99'"),
        (performance(f"name: {NCCL}, valeu: 5"), 6, "Did you mean 'value'"),
        ("mixins: []\nmixins: []", 7, "duplicate key 'mixins', first on line 6"),
        (performance(f"name: {NCCL}, value: '> 1'", f"name: {NCCL}, value: '> 2'"), 6, "duplicate constraint"),
        ("componentRefs: [{name: a}, {name: a}]", 6, "duplicate component"),
        ("base: mine", 6, "cycle: mine -> mine"),
        ("base: nowhere", 6, "the base 'nowhere' does not exist"),
        ("mixins:\n  - absent", 7, "the mixin 'absent' does not exist"),
        (limit('"=> 5"'), 10, "unknown operator '=>'"),
        (limit('">== 5"'), 10, "unknown operator '>=='"),
        (limit('">= 5,000"'), 10, "comma inside a number"),
        (limit(">= 5"), 10, "needs quotes"),
        (limit(">5"), 10, "needs quotes"),
        (limit("!= 5"), 10, "needs quotes"),
        (limit("{{ floor }}"), 10, "needs quotes"),
        (limit('"{{ floor }}"'), 10, "not a finite number"),
        (limit("true"), 10, "not a finite number"),
        (limit('">= nan"'), 10, "not a finite number"),
        (limit('">= 5 ms"'), 10, "a unit of time; this needs a unit of bandwidth"),
        (limit('"<= 5"', "inference-error-rate"), 10, "outside 0 to 1"),
        (limit('">= 16"', "inference-concurrency-per-gpu"), 10, "a setting, not a limit"),
        (limit("0", "inference-concurrency-per-gpu"), 10, "whole number from 1"),
        (limit('"<= 200"', "inference-goodput-ttft"), 10, "a setting, not a limit"),
        (limit('">= 1.30"', "K8s.server.version"), 9, "belongs under the top-level"),
        (performance("name: inference-model, value: m, severity: warning"), 6, "takes no .severity"),
        (performance(f"name: {NCCL}, value: '> 1', severity: info"), 6, "neither error nor warning"),
        (performance("name: x, value: '> 1', query: 'a['"), 6, "not valid JMESPath"),
        (performance(more="timeout: soon"), 6, "not a duration"),
        (performance(more="nodeSelection: {maxNodes: -1}"), 6, "whole number"),
        (f"constraints: [{{name: {NCCL}, value: '> 1'}}]", 6, "Move it to validation.performance"),
        ("constraints: [{name: inference-thruput, value: '> 1'}]", 6, "Did you mean 'inference-throughput'"),
        ("constraints: [{name: K8s.server.version, value: '>= new'}]", 6, "needs a number or a version"),
        (f"validation: {{deployment: {{constraints: [{{name: {NCCL}, value: '> 1'}}]}}}}", 6, "Move it"),
        (f"validation: {{conformance: {{checks: [{NCCL}]}}}}", 6, "Move it"),
        (f"validation: {{performance: {{checks: {NCCL}}}}}", 6, "takes a list"),
        (BOMB, 10, "with aliases expanded"),
        ("x: &a [*a]", 6, "no complete anchor"),
        ("x: " + "[" * 60 + "]" * 60, 6, "50 levels"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_mistake_gets_one_message_with_file_and_line(tmp_path, spec, line, message):
    assert_one_message(tmp_path, write_overlay(tmp_path, "mine", spec), line, message)


@pytest.mark.parametrize(
    ("change", "line", "message"),
    [
        (lambda text: b"", 1, "is empty"),
        (lambda text: b"---\n# nothing yet\n", 1, "is empty"),
        (lambda text: text + b"#" * MAX_BYTES, 1, "larger than the limit of 1 MiB"),
        (lambda text: text.replace(b"RecipeMetadata", b"RecipeMetdata"), 2, "Did you mean 'RecipeMetadata'"),
        (lambda text: text.replace(b"kind", b"knd"), 2, "Did you mean 'kind'"),
        (lambda text: text.replace(b"spec", b"sepc"), 5, "Did you mean 'spec'"),
        (lambda text: text.replace(b"gpu/v1", b"gpu/v9"), 1, "apiVersion"),
        (lambda text: text.replace(b"spec:", b"  base: eks\nspec:"), 5, "belongs under .spec"),
        (lambda text: text + b"---\n" + text, 8, "second document"),
        (lambda text: text + b"# caf\xe9 au lait\n", 7, "not UTF-8"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, change, line, message):
    path = write_overlay(tmp_path, "mine", "mixins: []")
    path.write_bytes(change(path.read_bytes()))
    assert_one_message(tmp_path, path, line, message)


def test_a_duplicate_name_names_both_files(tmp_path):
    first, second = write_overlay(tmp_path, "a/mine"), write_overlay(tmp_path, "b/mine")
    with pytest.raises(GateError, match=f"{second}:4: duplicate name 'mine', first at {first}:4"):
        resolve("mine", SHIPPED, paths=[str(first.parent), str(second.parent)])


def test_a_wrong_folder_is_refused(tmp_path):
    with pytest.raises(GateError, match="holds no overlay"):
        resolve("eks", SHIPPED, paths=[str(tmp_path)])
    with pytest.raises(GateError, match="is not a folder"):
        resolve("eks", SHIPPED, str(tmp_path / "absent"))


def test_an_unreadable_overlay_stops_every_recipe_but_an_unknown_check_only_its_own(tmp_path):
    path = write_overlay(tmp_path, "mine", "criteria: {service: gke}\n" + performance(checks="storage-bw"))
    assert limits(resolve("h100-eks-training", SHIPPED, paths=[str(tmp_path)])) == {NCCL: ">= 300"}
    path.write_text("spec: [")
    with pytest.raises(GateError, match="not valid YAML"):
        resolve("h100-eks-training", SHIPPED, paths=[str(tmp_path)])


SAVED = """
base: h100-eks-training  # Réglé à Zürich
constraints:
  - &version
    name: OS.release.VERSION_ID
    value: 24.10
    remediation: "Prévenir {{ lookup('env', 'HOME') }}"
  - <<: *version
    name: Other.release.ID
"""


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "  \n").encode(),
        lambda text: f"---\n{text}---\n".encode(),
        lambda text: text.replace("perfgate.gpu/v1", "aicr.nvidia.com/v1alpha1").rstrip().encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, save):
    path = write_overlay(tmp_path, "mine", SAVED)
    clean = resolve_in(str(path), CATALOG, REGISTRY)
    assert values(clean["constraints"])["Other.release.ID"] == "24.10"
    assert clean["constraints"][-1]["remediation"] == "Prévenir {{ lookup('env', 'HOME') }}"
    path.write_bytes(save(path.read_text(encoding="utf-8")))
    assert resolve_in(str(path), CATALOG, REGISTRY) == clean


@QUICK
@given(st.from_regex(r"[0-9]{1,3}(\.[0-9]{1,3}){0,2}", fullmatch=True))
def test_an_unquoted_version_keeps_its_spelling(version):
    assert str(parse_source(f"value: {version}".encode(), Path("x")).documents[0]["value"]) == version


@QUICK
@given(st.text("ab:-[]{},&*!|>'\"\n <?%\t", max_size=30))
def test_any_text_is_read_or_refused_with_a_line(text):
    try:
        assert parse_source(text.encode(), Path("x")).documents
    except GateError as error:
        assert re.match("x:[0-9]+: ", str(error))


FULL = yaml.safe_load("""
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata: {name: mine}
spec:
  base: h100-eks-training
  criteria: {service: eks, nodes: 2}
  mixins: [os-ubuntu]
  constraints: [{name: K8s.server.version, value: "> 1", severity: error}]
  componentRefs: [{name: c, dependencyRefs: [d], overrides: {enabled: true}}]
  validation:
    performance:
      checks: [inference-perf]
      timeout: 1m
      nodeSelection: {selector: {a: b}, maxNodes: 2, excludeNodes: [n]}
      constraints: [{name: q, value: "> 1", unit: s, query: a, check: inference-perf, provisional: true}]
""")


def mutations(value):
    yield from (None, True, -1, "text", [], [[]], {"a": {}})
    if isinstance(value, dict):
        yield from ({**value, key: changed} for key in value for changed in mutations(value[key]))
    elif isinstance(value, list):
        yield from ([changed] for changed in mutations(value[0]))


def test_a_value_of_the_wrong_type_anywhere_never_crashes():
    refused = 0
    for document in mutations(FULL):
        with contextlib.suppress(GateError):
            refused += 1
            overlay = read_overlay(parse_source(json.dumps(document).encode(), Path("x")), REGISTRY, private=True)
            if not overlay.faults:
                plan_gates(resolve_in(overlay.name, CATALOG.with_overlay(overlay), REGISTRY), REGISTRY)
                refused -= 1
    assert refused > 150
