import re

import pytest
import yaml
from ansible_collections.perfgate.gpu.plugins.module_utils.gate.conclusion import VERSION
from ansible_collections.perfgate.gpu.plugins.module_utils.gate.settings import NAMES, OTHER_NAMES, read_variables
from ansible_collections.perfgate.gpu.plugins.module_utils.variables import Variables
from hypothesis import given, settings
from hypothesis import strategies as st
from support.playbooks import ROOT


def test_empty_survey_answers_leave_the_defaults():
    assert read_variables(dict.fromkeys(NAMES, " ")) == (Variables(), [])


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("gpus", " 8 ", 8),
        ("scope", "Fleet", "fleet"),
        ("cache", "no", False),
        ("tolerance", "10%", 0.1),
        ("timeout_pull", "1h30m", 5400),
        ("nodes", "a, b\r\nc,", ["a", "b", "c"]),
        ("nodes", '["a"]', ["a"]),
        ("node_selector", "pool=a, zone=b", {"pool": "a", "zone": "b"}),
        ("node_selector", {"gpu": True}, {"gpu": "true"}),
        ("results", "inference-perf=a.json", {"inference-perf": "a.json"}),
        ("results", "runs/size=8/a, b.log", {"": "runs/size=8/a, b.log"}),
    ],
)
def test_strings_are_read_as_their_types(name, given, value):
    variables, problems = read_variables({f"gate_{name}": given})
    assert (getattr(variables, name), problems) == (value, [])


@pytest.mark.parametrize(
    "given",
    [
        {"gate_gpus": 0},
        {"gate_gpus": True},
        {"gate_tolerance": "10"},
        {"gate_timeout": "soon"},
        {"gate_keep": "perhaps"},
        {"gate_namespace": "../other"},
        {"gate_tolerations": {"key": "a"}},
        {"gate_endpoint": "http://a", "gate_results": "b"},
        {"gate_keep": True, "gate_scope": "fleet"},
    ],
)
def test_a_wrong_value_names_its_variable(given):
    (problem,) = read_variables(given)[1]
    assert next(iter(given)) in problem


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(NAMES), anything)
def test_any_value_is_read_or_refused_by_name(name, value):
    assert all(name in problem for problem in read_variables({name: value})[1])


def test_the_docs_name_every_variable_and_no_other():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    modules = {path.stem for path in (ROOT / "plugins/modules").glob("*.py")}
    mentioned = {name for page in pages for name in re.findall(r"\bgate_\w*[a-z]\b", page.read_text())}
    assert mentioned - modules <= {*NAMES, *OTHER_NAMES}
    reference = (ROOT / "docs/variables.md").read_text()
    roles = [name for path in ROOT.glob("roles/*/defaults/main.yml") for name in yaml.safe_load(path.read_bytes())]
    assert [name for name in (*NAMES, *roles) if f"`{name}`" not in reference] == []


def test_reports_bear_the_collections_version():
    assert yaml.safe_load((ROOT / "galaxy.yml").read_bytes())["version"] == VERSION
