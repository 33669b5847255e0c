"""Holds measured values against limits."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..errors import GateError, did_you_mean
from .bounds import Bound, is_numeric, measured_unit, parse_bounds
from .expression import CEILINGS, FLOORS, as_text
from .facts import fact_satisfies, is_fact_name, names_a_version, parse_fact_limit
from .query import pick
from .units import SHARE, format_number, split_quantity

Verdict = dict[str, Any]


def judge(
    constraints: Iterable[Mapping[str, Any]],
    metrics: Mapping[str, Any],
    specs: Mapping[str, Mapping[str, Any]],
    *,
    details: Mapping[str, Any] | None = None,
    tolerance: float = 0.0,
    scale: float = 1.0,
) -> list[Verdict]:
    """One verdict for each constraint. `scale` multiplies the floors of whole-node metrics."""
    if not 0 <= tolerance < 1:
        raise GateError(f"A tolerance of {tolerance} is not a share below 100%.")
    if not 0 < scale < math.inf:
        raise GateError(f"A floor cannot be scaled by {scale}.")
    verdicts = []
    for constraint in constraints:
        spec = specs.get(constraint["name"], {})
        verdict = new_verdict(constraint)
        try:
            if compares_numbers(constraint, spec, metrics.get(constraint["name"])):
                share = scale if spec.get("whole_node") and not constraint.get("query") else 1.0
                bounds = [bound.relaxed(tolerance, share) for bound in parse_bounds(constraint, spec)]
                _judge_number(verdict, constraint, spec, bounds, metrics, details or {})
            else:
                _judge_text(verdict, constraint, _value(constraint, metrics, details or {}))
        except GateError as error:
            verdict.update(status="error", reason=f"{constraint['name']}: {error}")
        verdicts.append(verdict)
    return verdicts


def blocks(verdict: Mapping[str, Any]) -> bool:
    """A warning may be violated, but it must still have been measured."""
    return bool(
        verdict["status"] == "error" or (verdict["status"] == "failed" and verdict.get("severity") != "warning")
    )


def new_verdict(constraint: Mapping[str, Any]) -> Verdict:
    """A verdict that is an error until a value has been judged."""
    expected = as_text(constraint["value"])
    return {
        "name": constraint["name"],
        "expected": expected,
        "limit": None,
        "operator": None,
        "effective": expected,
        "unit": "",
        "better": None,
        "actual": None,
        "margin": None,
        "status": "error",
        "severity": constraint.get("severity") or "error",
        "source": constraint.get("source", ""),
        "provisional": bool(constraint.get("provisional")),
        "remediation": constraint.get("remediation", ""),
        "reason": "",
    }


def compares_numbers(constraint: Mapping[str, Any], spec: Mapping[str, Any], actual: object = None) -> bool:
    """Decides between 0.5 > 0.25 and 1.9 < 1.10."""
    if spec or constraint.get("unit"):
        return True
    is_text = isinstance(actual, str) and (is_fact_name(constraint["name"]) or not split_quantity(actual))
    return not is_text and not _is_version(constraint) and is_numeric(as_text(constraint["value"]))


def _is_version(constraint: Mapping[str, Any]) -> bool:
    return names_a_version(constraint["name"]) or names_a_version(constraint.get("query", ""))


def _value(constraint: Mapping[str, Any], metrics: Mapping[str, Any], details: Mapping[str, Any]) -> Any:
    name = constraint["name"]
    if constraint.get("query"):
        return pick(constraint["query"], metrics, details)
    if metrics.get(name) is None:
        # A sibling such as p50 for p99 is near in spelling and no help.
        hint = "" if name in metrics or constraint.get("source") else did_you_mean(name, map(str, metrics))
        raise GateError(f"no value was measured.{hint}")
    return metrics[name]


def _finite(value: object) -> float:
    # Templates hand numbers over as text.
    quantity = split_quantity(value) if isinstance(value, str) else None
    if quantity and not quantity[1]:
        return float(quantity[0])
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
        raise GateError(f"the measured value {value!r} is not a finite number")
    return float(value)


def _judge_number(
    verdict: Verdict,
    constraint: Mapping[str, Any],
    spec: Mapping[str, Any],
    bounds: Sequence[Bound],
    metrics: Mapping[str, Any],
    details: Mapping[str, Any],
) -> None:
    unit = measured_unit(constraint, spec)
    verdict.update(unit=unit, effective=", ".join(map(str, bounds)), better=spec.get("better"))
    verdict.update(limit=float(bounds[0].number), operator=bounds[0].operator)
    actual = _finite(_value(constraint, metrics, details))
    if spec and (actual < 0 or (unit == SHARE and actual > 1)):
        raise GateError(f"the measured value {format_number(actual)} is impossible")

    nearest = min(bounds, key=lambda bound: (bound.holds(actual), bound.headroom(actual)))
    limit = float(nearest.number)
    verdict.update(actual=actual, limit=limit, operator=nearest.operator, status="passed")
    if limit and nearest.operator in FLOORS + CEILINGS:
        verdict["margin"] = nearest.headroom(actual) / abs(limit)
    if not nearest.holds(actual):
        label = f" {unit}" if unit not in ("", SHARE) else ""
        rounded = float(f"{actual:.6g}")
        shown = format_number(actual if nearest.holds(rounded) else rounded)
        reason = f"{verdict['name']} is {shown}{label}, and must be {verdict['effective']}{label}"
        verdict.update(status="failed", reason=reason)
        without_lag = None if constraint.get("query") else (details.get("without_lag") or {}).get(verdict["name"])
        if blocks(verdict) and without_lag is not None and all(bound.holds(without_lag) for bound in bounds):
            cause = "but the load generator was the bottleneck: its own delay may explain the miss. Give it more CPU"
            verdict.update(status="error", reason=f"{reason}, {cause}")

    interval = None if constraint.get("query") else (details.get("intervals") or {}).get(verdict["name"])
    if interval:
        verdict.update(interval=list(interval), samples=details.get("samples"))
        if any(bound.holds(interval[0]) != bound.holds(interval[1]) for bound in bounds):
            verdict["inconclusive"] = True


def _judge_text(verdict: Verdict, constraint: Mapping[str, Any], value: object) -> None:
    clauses = parse_fact_limit(verdict["expected"])
    if not isinstance(value, str | bool):
        _finite(value)
        if not _is_version(constraint):
            raise GateError(f"the measured value {value} is a number, and '{verdict['expected']}' is not")
    actual = as_text(value)
    if not actual:
        raise GateError("the measured value is empty")
    verdict.update(actual=actual, operator=clauses[0].operator)
    if fact_satisfies(actual, clauses):
        verdict["status"] = "passed"
    else:
        verdict.update(status="failed", reason=f"{verdict['name']} is {actual}, and must be {verdict['expected']}")
