"""Holds a run against an earlier one."""

from __future__ import annotations

from typing import Any

from ..errors import GateError
from ..verdict.judge import judge
from .comparable import differences, flaw
from .text import Data, is_number, number, quantity

DEFAULT_MARGIN = 0.05
DEFAULT_LATENCY_MARGIN = 0.25


def compare(
    check: Data, baseline_report: Data, specs: Data, margin: float, latency_margin: float
) -> list[dict[str, Any]]:
    """One verdict for each metric of the baseline. One that was not measured this time is an error."""
    earlier = _counterpart(check, baseline_report)
    values = {
        name: value
        for name, value in earlier["metrics"].items()
        if is_number(value) and specs.get(name, {}).get("better")
    }
    if not values:
        raise GateError(f"The baseline has no metric of {check['name']} to compare with.")
    constraints = [
        {"name": name, "value": _limit(name, value, specs[name], margin, latency_margin), "source": "baseline"}
        for name, value in values.items()
    ]
    verdicts = judge(constraints, check.get("metrics") or {}, specs, details=check.get("details"))
    for verdict in verdicts:
        verdict["baseline"] = values[verdict["name"]]
        if verdict["status"] != "passed":
            verdict["reason"] += f" (the baseline measured {quantity(verdict['baseline'], verdict['unit'])})"
    return verdicts


def least_slack(name: str, spec: Data) -> float:
    """The rise, in the metric's unit, that scheduling noise alone can cause however small the value is."""
    if spec.get("unit") != "ms":
        return 0
    return 1 if "-itl-" in name else 20


def expression(operator: str, value: float, digits: int) -> str:
    return f"{operator} {number(value, digits).replace(',', '')}"


def _counterpart(check: Data, baseline: Data) -> Data:
    earlier: Data | None = next((entry for entry in baseline["checks"] if entry["name"] == check["name"]), None)
    refusal = f"Cannot compare with the baseline, run {baseline['run_id']}"
    if earlier is None:
        raise GateError(f"{refusal}: it did not run {check['name']}.")
    if reason := flaw(baseline, earlier):
        raise GateError(f"{refusal}: {reason}.")
    if unlike := differences(earlier, check, "the baseline", "this run"):
        raise GateError(f"{refusal}: the runs differ in {'; '.join(unlike)}.")
    return earlier


def _limit(name: str, value: float, spec: Data, margin: float, latency_margin: float) -> str:
    # Rounding must not tighten a limit past the baseline's own value, as it would under a margin of 0.
    if spec["better"] == "higher":
        operator, limit = ">=", max(0.0, value * (1 - margin))
    else:
        operator, limit = "<=", value + max(value * latency_margin, least_slack(name, spec))
        if spec.get("unit") == "ratio":
            limit = min(limit, 1)
    return expression(operator, limit, 6 if abs(limit - value) > value * 1e-4 else 17)
