"""Turns a resolved recipe into the gates to run, and says why any cannot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import GateError
from ..verdict.units import parse_duration
from .criteria import concrete
from .dispatch import choose_fabric, choose_runtime, enabled_runtimes
from .merge import Data
from .registry import GROUP_SUFFIX, Registry
from .settings import parse_setting
from .vocabulary import PERFORMANCE, PHASES, READINESS, check_fault

DEFAULT_SOURCE = "default"
_INTER_NODE_MINIMUM = 2


@dataclass
class Gate:
    check: str
    kind: str = ""
    source: str = ""
    limits: list[Data] = field(default_factory=list)
    group_limits: list[Data] = field(default_factory=list)
    settings: Data = field(default_factory=dict)
    runtime: str | None = None
    role: str | None = None
    fabric: str | None = None
    problem: str | None = None


@dataclass
class Gates:
    gates: list[Gate]
    problems: list[str]
    floor_applies: bool
    phases_not_run: list[str]
    timeout_s: float | None
    node_selection: Data


def plan_gates(recipe: Mapping[str, Any], registry: Registry, deploys: bool = True) -> Gates:
    """With `deploys` false the server or the results exist already, so no runtime or fabric is needed."""
    validation = recipe.get("validation") or {}
    phase = validation.get(PERFORMANCE) or {}
    gates = [_plan_gate(check, recipe, registry, deploys) for check in phase.get("checks") or []]
    floor = floor_problem(recipe, registry, gates)
    return Gates(
        gates=gates,
        problems=[*orphan_problems(recipe, registry), *([floor] if floor else [])],
        floor_applies=floor_applies(recipe, registry),
        phases_not_run=[name for name in PHASES if _is_not_run(name, validation.get(name) or {})],
        timeout_s=parse_duration(phase["timeout"]) if phase.get("timeout") else None,
        node_selection=dict(phase.get("nodeSelection") or {}),
    )


def floor_applies(recipe: Mapping[str, Any], registry: Registry) -> bool:
    criteria = concrete(recipe.get("criteria") or {})
    if "accelerator" not in criteria or criteria.get("service") == "kind":
        return False
    if criteria.get("intent") == "inference":
        return "platform" in criteria or bool(enabled_runtimes(recipe, registry))
    return criteria.get("intent") == "training" or criteria.get("platform") in registry.runtimes


def floor_problem(recipe: Mapping[str, Any], registry: Registry, gates: Sequence[Gate]) -> str | None:
    if not floor_applies(recipe, registry) or any(gate.problem is None for gate in gates):
        return None
    name, criteria = recipe["metadata"]["name"], recipe["criteria"]
    training = criteria.get("intent") == "training"
    lack = f"{name} is for {'training' if training else 'serving'} on {criteria['accelerator']}, so it must have a"
    if gates:
        return f"{lack} performance gate that can run, and none of its gates can."
    wanted = "nccl" if training else "inference"
    fitting = [check for check, entry in registry.checks.items() if entry["kind"] == wanted]
    check = min(fitting, key=lambda check: training and not _has_fabric(check, recipe, registry))
    metric = next(iter(registry.checks[check]["metrics"]))
    return (
        f"{lack} performance gate, and it has none. To add one, put this in the recipe, or in the spec of an overlay "
        f"with `base: {name}`: validation: {{performance: {{checks: [{check}], "
        f'constraints: [{{name: {metric}, value: ">= YOUR_FLOOR"}}]}}}}'
    )


def orphan_problems(recipe: Mapping[str, Any], registry: Registry) -> list[str]:
    """Limits that none of the recipe's checks would judge."""
    phase = _performance(recipe)
    checks = phase.get("checks") or []
    problems = []
    for limit in phase.get("constraints") or []:
        owner = _owner(limit, checks, registry)
        if limit["name"] in registry.settings or owner in checks:
            continue
        if owner:
            advice = f"Add {owner} to validation.performance.checks, or remove the limit."
        else:
            advice = "Name its `check`." if limit.get("query") else "No check has that metric."
        origin = f" (from {limit['source']})" if limit.get("source") else ""
        problems.append(f"No check of this recipe produces the limit {limit['name']}{origin}. {advice}")
    return problems


def _performance(recipe: Mapping[str, Any]) -> Data:
    return (recipe.get("validation") or {}).get(PERFORMANCE) or {}


def _is_not_run(name: str, phase: Mapping[str, Any]) -> bool:
    return name != PERFORMANCE and bool(phase.get("checks") or (name != READINESS and phase.get("constraints")))


def _has_fabric(check: str, recipe: Mapping[str, Any], registry: Registry) -> bool:
    try:
        choose_fabric(check, recipe, {}, registry)
    except GateError:
        return False
    return True


def _owner(limit: Mapping[str, Any], checks: Sequence[str], registry: Registry) -> str | None:
    if limit.get("check"):
        return str(limit["check"])
    if limit["name"] in registry.metrics:
        return str(registry.metrics[limit["name"]]["check"])
    return checks[0] if limit.get("query") and len(checks) == 1 else None


def _plan_gate(check: str, recipe: Mapping[str, Any], registry: Registry, deploys: bool) -> Gate:
    phase = _performance(recipe)
    gate = Gate(check, source=(phase.get("checkSources") or {}).get(check, ""))
    gate.problem = check_fault(check, PERFORMANCE, registry)
    if gate.problem:
        return gate
    entry = registry.checks[check]
    gate.kind = entry["kind"]
    try:
        _share_out(gate, phase, registry)
        if deploys and gate.kind == "inference":
            gate.runtime = choose_runtime(check, recipe, gate.settings, registry)
            gate.role = registry.runtimes[gate.runtime]["role"]
        elif deploys:
            gate.role = entry["role"]
            gate.fabric = choose_fabric(check, recipe, gate.settings, registry)
            _check_node_cap(gate, (phase.get("nodeSelection") or {}).get("maxNodes"))
    except GateError as error:
        gate.problem = str(error)
    return gate


def _share_out(gate: Gate, phase: Mapping[str, Any], registry: Registry) -> None:
    """Gives the gate its own settings and limits."""
    entry = registry.checks[gate.check]
    for constraint in phase.get("constraints") or []:
        name = constraint["name"]
        if name in entry["settings"]:
            gate.settings[name] = parse_setting(constraint, entry["settings"][name])
        elif name not in registry.settings and _owner(constraint, phase["checks"], registry) == gate.check:
            (gate.group_limits if name == gate.check + GROUP_SUFFIX else gate.limits).append(dict(constraint))
    if not gate.limits:
        metric = next(iter(entry["metrics"]))
        raise GateError(f"{gate.check} has no limit. Add one, such as {metric}, to validation.performance.constraints.")
    stated = {limit["name"] for limit in gate.limits if not limit.get("query")}
    for name, spec in entry["metrics"].items():
        if "default" in spec and name not in stated:
            gate.limits.append({"name": name, "value": spec["default"], "source": DEFAULT_SOURCE})
    for name in sorted(stated):
        needs = entry["metrics"].get(name, {}).get("needs_one_of")
        if needs and not gate.settings.keys() & set(needs):
            raise GateError(f"The limit {name} needs an objective. State one of the settings {', '.join(needs)}.")


def _check_node_cap(gate: Gate, cap: int | None) -> None:
    needed = gate.settings.get("nccl-nodes", _INTER_NODE_MINIMUM)
    if cap and cap < needed:
        raise GateError(f"{gate.check} needs {needed} nodes, and nodeSelection.maxNodes allows {cap}.")
