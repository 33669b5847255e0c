import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.errors import GateError
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.catalog import load_catalog
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.gates import plan_gates
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve_in
from support.recipes import NCCL, SHIPPED, performance, values, write_overlay

REGISTRY = Registry.load(SHIPPED)
CATALOG = load_catalog(SHIPPED, REGISTRY)
DYNAMO, NIM = "h100-eks-ubuntu-inference-dynamo", "h100-eks-ubuntu-inference-nim"
THROUGHPUT = 'name: inference-throughput, value: ">= 5"'
BOTH = "componentRefs: [{name: k8s-nim-operator}]\n"


@pytest.fixture
def plan(tmp_path):
    def plan(base, spec="", registry=REGISTRY, deploys=True):
        path = write_overlay(tmp_path, "mine", f"base: {base}\n{spec}")
        return plan_gates(resolve_in(str(path), CATALOG, REGISTRY), registry, deploys)

    return plan


@pytest.mark.parametrize(
    ("base", "spec", "problem"),
    [
        ("h100-eks-inference", performance(THROUGHPUT, checks="inference-perf"), "has no runtime"),
        (DYNAMO, "componentRefs: [{name: dynamo-platform, overrides: {enabled: false}}]", "has no runtime"),
        (DYNAMO, BOTH, "several runtimes: dynamo, nim"),
        (DYNAMO, performance("name: inference-runtime, value: dinamo"), "Did you mean 'dynamo'"),
        (DYNAMO, performance("name: inference-routing-mode, value: gateway-epp"), "not implemented"),
        (NIM, performance("name: inference-routing-mode, value: dynamo-router"), "not implemented"),
        (DYNAMO, performance('name: inference-goodput, value: ">= 95%"'), "needs an objective"),
        (DYNAMO, performance(more="constraints: []"), "has no limit"),
        ("eks", performance("name: inference-model, value: m", checks="inference-perf"), "has no limit"),
        ("eks", performance(f'name: {NCCL}-group, value: ">= 5"', checks=NCCL), "has no limit"),
        ("eks", performance(f'name: {NCCL}, value: ">= 5"', checks=NCCL), "has no fabric"),
        ("h100-eks-training", performance("name: nccl-fabric, value: generc"), "Did you mean 'generic'"),
        ("h100-eks-training", performance(more="nodeSelection: {maxNodes: 1}"), "needs 2 nodes"),
    ],
)
def test_a_gate_that_cannot_run_says_why(plan, base, spec, problem):
    (gate,) = plan(base, spec).gates
    assert problem in gate.problem


def test_the_setting_chooses_between_two_runtimes(plan):
    (gate,) = plan(DYNAMO, BOTH + performance("name: inference-runtime, value: nim")).gates
    assert (gate.runtime, gate.role, gate.problem) == ("nim", "perfgate.gpu.nim_perf", None)


def test_a_running_server_needs_no_runtime(plan):
    (gate,) = plan("eks", performance(THROUGHPUT, checks="inference-perf"), deploys=False).gates
    assert (gate.runtime, gate.problem) == (None, None)


def test_settings_are_typed_and_apart_from_limits(plan):
    entries = ['name: inference-sweep, value: "4,16, 64"', "name: inference-goodput-ttft, value: 0.2 s", THROUGHPUT]
    result = plan("eks", performance(*entries, checks="inference-perf", more="timeout: 1h30m"), deploys=False)
    assert result.gates[0].settings == {"inference-sweep": [4, 16, 64], "inference-goodput-ttft": 200}
    assert values(result.gates[0].limits) == {"inference-throughput": ">= 5", "inference-error-rate": "<= 0"}
    assert result.timeout_s == 5400


def test_only_a_limit_on_the_error_rate_itself_lifts_the_default(plan):
    def error_limits(entry):
        (gate,) = plan(NIM, performance(entry)).gates
        return [limit["value"] for limit in gate.limits if limit["name"] == "inference-error-rate"]

    assert error_limits('name: inference-error-rate, value: "<= 1%"') == ["<= 1%"]
    assert error_limits('name: inference-error-rate, value: "<= 1%", query: other') == ["<= 1%", "<= 0"]


def test_each_limit_goes_to_its_own_check(plan):
    group = f'name: {NCCL}-net-group, value: ">= 9"'
    query = f'name: average, value: ">= 9", query: avg_busbw, check: {NCCL}-nvls'
    result = plan("gb200-eks-training", performance(group, query))
    net, nvls = result.gates
    assert (list(values(net.limits)), list(values(net.group_limits))) == ([f"{NCCL}-net"], [f"{NCCL}-net-group"])
    assert list(values(nvls.limits)) == [f"{NCCL}-nvls", "average"]
    assert result.problems == []


@pytest.mark.parametrize(
    ("base", "spec", "advice"),
    [
        ("h100-eks-training", performance(THROUGHPUT), "Add inference-perf"),
        ("h100-eks-training", performance(checks=""), f"Add {NCCL}"),
        ("gb200-eks-training", performance('name: average, value: ">= 9", query: avg_busbw'), "Name its"),
    ],
)
def test_a_limit_that_no_check_produces_is_a_problem(plan, base, spec, advice):
    assert advice in plan(base, spec).problems[0]


@pytest.mark.parametrize(
    ("criteria", "components", "applies"),
    [
        ("service: x, accelerator: a, intent: training", "", True),
        ("accelerator: a, intent: training", "", True),
        ("accelerator: a, intent: inference, platform: kserve", "", True),
        ("accelerator: a, platform: nim", "", True),
        ("accelerator: a, intent: inference", "{name: dynamo-platform}", True),
        ("accelerator: a, intent: inference", "", False),
        ("service: kind, accelerator: a, intent: training", "", False),
        ("service: x, accelerator: any, intent: training", "", False),
    ],
)
def test_the_floor(plan, criteria, components, applies):
    result = plan("base", f"criteria: {{{criteria}}}\ncomponentRefs: [{components}]")
    assert result.floor_applies == applies == bool(result.problems)


def test_the_floors_advice_works_when_followed(plan):
    (problem,) = plan("gb200-oke-training", performance(checks="", more="constraints: []")).problems
    advice = problem[problem.index("validation:") :].replace("YOUR_FLOOR", "7")
    result = plan("oke-ol-training", f"criteria: {{accelerator: gb200}}\n{advice}")
    assert (result.problems, result.gates[0].fabric) == ([], "nvls")


def test_a_users_fabric_wins_and_several_can_be_named(plan):
    fabrics = {"roce": {"serves": [{"check": NCCL, "service": "EKS"}]}, "efa": {"env": {"A": "1"}}}
    registry = Registry.load(SHIPPED, fabrics=fabrics)
    assert {"A", "FI_PROVIDER"} <= registry.fabrics["efa"]["env"].keys()
    assert plan("h100-eks-training", registry=registry).gates[0].fabric == "roce"
    named = plan("gb200-eks-training", performance('name: nccl-fabric, value: "nvls, generic"'))
    assert [gate.fabric for gate in named.gates] == ["generic", "nvls"]


def test_a_users_runtime_is_selected_by_its_component(plan):
    registry = Registry.load(SHIPPED, {"vllm": {"check": "inference-perf", "component": "vllm", "role": "my.vllm"}})
    spec = "componentRefs: [{name: vllm}]\n" + performance(THROUGHPUT, checks="inference-perf")
    assert plan("eks", spec, registry).gates[0].role == "my.vllm"


@pytest.mark.parametrize(
    ("runtimes", "fabrics", "message"),
    [
        ({"x": "role"}, None, "gate_runtimes must map"),
        ({"x": {"check": "inference-perf"}}, None, "needs a .role"),
        ({"x": {"check": NCCL, "role": "r"}}, None, "one of: inference-perf"),
        ({"x": {"check": "inference-perf", "role": "r", "componnet": "c"}}, None, "Did you mean 'component'"),
        (None, {"x": {"serves": {"check": NCCL}}}, "list of mappings"),
        (None, {"x": {"serves": [{"check": NCCL, "services": ["eks"]}]}}, "Did you mean 'service'"),
    ],
)
def test_bad_runtimes_and_fabrics_are_refused(runtimes, fabrics, message):
    with pytest.raises(GateError, match=message):
        Registry.load(SHIPPED, runtimes, fabrics)
