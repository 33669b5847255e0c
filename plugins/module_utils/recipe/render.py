"""Recipes, listings and findings as text for a terminal or a job log."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from ..verdict.readiness import readiness_constraints
from .criteria import describe
from .findings import Finding
from .gates import Gate, Gates
from .merge import Data, is_enabled
from .vocabulary import PERFORMANCE


def render_recipe(recipe: Data, plan: Gates) -> str:
    components = [component["name"] for component in recipe["componentRefs"] if is_enabled(component)]
    performance = recipe["validation"].get(PERFORMANCE, {})
    facts = [
        ("Recipe", recipe["metadata"]["name"]),
        ("Criteria", describe(recipe["criteria"]) or "none"),
        ("Overlays", " > ".join(recipe["metadata"]["appliedOverlays"])),
        ("Components", ", ".join(components)),
        ("Time limit", performance.get("timeout", "")),
        ("Nodes", describe(plan.node_selection)),
        ("Not run", ", ".join(plan.phases_not_run)),
    ]
    sections = [_table([fact for fact in facts if fact[1]], indent="")]
    if readiness := readiness_constraints(recipe):
        sections.append(f"Readiness\n{_table([_row(constraint) for constraint in readiness])}")
    sections += [_gate(gate, performance["constraints"]) for gate in plan.gates]
    sections += [f"PROBLEM: {problem}" for problem in plan.problems]
    if not plan.gates:
        sections.append("This recipe measures no performance.")
    return "\n\n".join(sections)


def render_listing(recipes: Sequence[Data]) -> str:
    rows = [(entry["name"], ", ".join(entry["checks"]) or "-", _chosen_by(entry)) for entry in recipes]
    return _table([("RECIPE", "GATES", "CRITERIA"), *rows], indent="")


def render_findings(findings: Sequence[Finding]) -> str:
    groups = itertools.groupby(findings, key=lambda finding: finding.recipe)
    return "\n".join(
        "\n".join([recipe, *(f"  [{finding.rule}] {finding.message}" for finding in group)]) for recipe, group in groups
    )


def _chosen_by(entry: Data) -> str:
    return "by name only" if entry["by_name_only"] else describe(entry["criteria"]) or "every cluster"


def _gate(gate: Gate, constraints: Sequence[Data]) -> str:
    carrier = f", runtime {gate.runtime}" if gate.runtime else f", fabric {gate.fabric}" if gate.fabric else ""
    settings = [constraint for constraint in constraints if constraint["name"] in gate.settings]
    rows = [_row(constraint) for constraint in [*gate.limits, *gate.group_limits]]
    rows += [_row(constraint, "setting") for constraint in settings]
    lines = [f"Gate {gate.check} (from {gate.source}{carrier})", _table(rows)]
    return "\n".join(filter(None, [*lines, gate.problem and f"  CANNOT RUN: {gate.problem}"]))


def _row(constraint: Mapping[str, Any], *marks: str) -> tuple[str, ...]:
    notes = [
        *marks,
        "provisional" if constraint.get("provisional") else "",
        "warning" if constraint.get("severity") == "warning" else "",
        f"query {constraint['query']}" if "query" in constraint else "",
    ]
    value = constraint["value"] + (f" [{constraint['unit']}]" if "unit" in constraint else "")
    return constraint["name"], value, f"from {constraint['source']}", ", ".join(filter(None, notes))


def _table(rows: Sequence[Sequence[str]], indent: str = "  ") -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join((indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows)
