"""Which names may stand in which part of a recipe. A limit in the wrong part would never be judged."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..errors import did_you_mean
from ..verdict.facts import is_fact_name
from ..verdict.readiness import READABLE
from .registry import Registry

PERFORMANCE = "performance"
READINESS = "readiness"
PHASES = (READINESS, "deployment", PERFORMANCE, "conformance")


def check_fault(check: str, phase: str, registry: Registry) -> str | None:
    if phase != PERFORMANCE:
        misplaced = f"the check '{check}' would not run here. Move it to validation.performance.checks"
        return misplaced if check in registry.checks else None
    if check in registry.checks:
        return None
    return f"unknown check '{check}'.{did_you_mean(check, registry.checks)} The checks are {', '.join(registry.checks)}"


def constraint_fault(constraint: Mapping[str, Any], phase: str, registry: Registry) -> str | None:
    """Top-level constraints count as the readiness phase."""
    name = constraint["name"]
    known = [*registry.metrics, *registry.settings]
    if phase == PERFORMANCE:
        return _performance_fault(constraint, known, registry)
    if name in known or "query" in constraint or "check" in constraint:
        return f"'{name}' would not be judged here. Move it to validation.performance.constraints"
    if is_fact_name(name):
        return None
    if hint := did_you_mean(name.lower(), known):
        return f"unknown constraint '{name}'.{hint} That one belongs under validation.performance.constraints"
    if phase == READINESS:
        return f"'{name}' is not of the form Type.subtype.key, such as {READABLE[0]}.{did_you_mean(name, READABLE)}"
    return None


def _performance_fault(constraint: Mapping[str, Any], known: list[str], registry: Registry) -> str | None:
    name = constraint["name"]
    if "check" in constraint:
        if "query" not in constraint:
            return f"{name} has a `check` and no `query`"
        return check_fault(constraint["check"], PERFORMANCE, registry)
    if name in known or "query" in constraint:
        return None
    if is_fact_name(name):
        return f"no check produces '{name}'. A readiness constraint belongs under the top-level `constraints`"
    return f"unknown metric or setting '{name}'.{did_you_mean(name.lower(), known)}"
