"""Judges constraints that a playbook passes in directly, with no recipe around them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import GateError
from ..host import Host
from ..verdict.judge import Verdict, blocks, judge, new_verdict
from ..verdict.units import parse_share
from .constraints import read_constraint
from .merge import Data
from .registry import Registry


def evaluate(params: Mapping[str, Any], host: Host) -> Data:
    registry = Registry.load(host.shipped)
    constraints = _read(params["constraints"], registry)
    if all(constraint["name"] in registry.settings for constraint in constraints):
        raise GateError("`constraints` holds no limit, so there is nothing to pass.")
    tolerance = 0.0 if params["tolerance"] in (None, "") else parse_share(params["tolerance"])

    def verdict(constraint: Data) -> Verdict:
        if constraint["name"] in registry.settings:
            return {**new_verdict(constraint), "status": "skipped", "reason": "This is a setting, not a limit."}
        return judge([constraint], params["metrics"], registry.metrics, details=params["details"], tolerance=tolerance)[
            0
        ]

    verdicts = [verdict(constraint) for constraint in constraints]
    reasons = [entry["reason"] for entry in verdicts if blocks(entry)]
    result: Data = {"passed": not reasons, "verdicts": verdicts}
    if reasons:
        result.update(failed=params["fail_on_violation"], msg="; ".join(reasons))
    return result


def _read(entries: Sequence[object], registry: Registry) -> list[Data]:
    constraints = []
    for number, entry in enumerate(entries, start=1):
        try:
            constraints.append(read_constraint(entry, registry))
        except GateError as error:
            raise GateError(f"Constraint {number}: {error}") from None
    return constraints
