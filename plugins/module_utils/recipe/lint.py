"""Finds every fault of a catalog at once, above all a recipe that would pass with nothing measured."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import did_you_mean
from ..verdict.bounds import Bound, parse_bounds
from ..verdict.expression import CEILINGS, FLOORS
from ..verdict.facts import is_fact_name
from ..verdict.readiness import READABLE, readiness_constraints
from ..verdict.units import SHARE
from .catalog import Catalog
from .compose import compose, compose_named, compose_query
from .criteria import concrete, describe
from .findings import Finding, RecipeError
from .gates import DEFAULT_SOURCE, Gate, Gates, floor_problem, orphan_problems, plan_gates
from .merge import Data
from .overlay import Overlay
from .registry import Registry
from .resolve import interpret
from .vocabulary import PERFORMANCE, READINESS

# What a sibling has in common with a recipe, the most alike first.
_LIKENESS = (
    ("intent", "platform", "accelerator", "service"),
    ("intent", "platform", "accelerator"),
    ("intent", "platform"),
    ("intent", "accelerator", "service"),
    ("intent",),
)


@dataclass
class Planned:
    overlay: Overlay
    recipe: Data
    plan: Gates


def survey(catalog: Catalog, registry: Registry) -> tuple[list[Planned], list[Finding]]:
    """Plans each recipe that resolves, and gives the faults of the others."""
    findings = list(catalog.faults)
    for overlay in [*catalog.overlays.values(), *catalog.mixins.values()]:
        findings += overlay.misnamed
    sound = _sound_part(catalog, findings)
    planned = []
    for _, overlay in sorted(sound.overlays.items()):
        try:
            recipe = compose_named(overlay, sound)
        except RecipeError as error:
            findings.append(error.finding)
        else:
            planned.append(Planned(overlay, recipe, plan_gates(recipe, registry)))
    return planned, list(dict.fromkeys(findings))


def lint(catalog: Catalog, registry: Registry) -> list[Finding]:
    planned, findings = survey(catalog, registry)
    sound = Catalog({entry.overlay.name: entry.overlay for entry in planned}, catalog.mixins)
    siblings = _index_siblings(planned)
    for entry in planned:
        findings += _gate_findings(entry, siblings, registry)
        findings += _placement_findings(entry, sound)
    for overlay in [*catalog.overlays.values(), *catalog.mixins.values()]:
        findings += _limit_findings(overlay, registry)
    return sorted(dict.fromkeys(findings), key=lambda finding: finding.recipe)


def lint_one(recipe: object, catalog: Catalog, registry: Registry) -> list[Finding]:
    """The findings of one recipe, after the faults of the catalog that would stop it from resolving."""
    findings = list(catalog.faults)
    try:
        wanted = interpret(recipe, catalog, registry)
        if isinstance(wanted, Overlay):
            findings += [*wanted.faults, *wanted.misnamed, *_limit_findings(wanted, registry)]
        if not findings:
            resolved = compose(wanted, catalog)
            name = resolved["metadata"]["name"]
            subject = wanted if isinstance(wanted, Overlay) else Overlay(name, places={"name": describe(wanted)})
            siblings = _index_siblings(survey(catalog, registry)[0])
            findings += _gate_findings(Planned(subject, resolved, plan_gates(resolved, registry)), siblings, registry)
    except RecipeError as error:
        findings.append(error.finding)
    return list(dict.fromkeys(findings))


def _sound_part(catalog: Catalog, findings: list[Finding]) -> Catalog:
    """Leaves out what is broken and all that builds on it, so that one fault gives one finding."""
    broken = {finding.recipe for finding in findings}
    sound = {}
    for name, overlay in catalog.overlays.items():
        for mixin in set(overlay.mixins) - broken:
            try:
                catalog.mixin(mixin, overlay)
            except RecipeError as error:
                findings.append(error.finding)
        try:
            chain = catalog.chain(overlay)
        except RecipeError as error:
            # A base whose file cannot be parsed is known only by the file's name.
            culprit = catalog.overlays[error.finding.recipe]
            if culprit.base in catalog.overlays or culprit.base not in broken:
                findings.append(error.finding)
            continue
        mixins = {mixin for link in chain for mixin in link.mixins}
        if mixins <= catalog.mixins.keys() and broken.isdisjoint([*mixins, *(link.name for link in chain)]):
            sound[name] = overlay
    return Catalog(sound, catalog.mixins)


def _likeness_keys(recipe: Data) -> Iterator[tuple[object, ...]]:
    return (tuple((key, recipe["criteria"].get(key)) for key in keys) for keys in _LIKENESS)


def _index_siblings(planned: Sequence[Planned]) -> dict[tuple[object, ...], list[Planned]]:
    siblings = defaultdict(list)
    for entry in planned:
        if any(gate.problem is None for gate in entry.plan.gates):
            for key in _likeness_keys(entry.recipe):
                siblings[key].append(entry)
    return siblings


def _gate_findings(
    entry: Planned, siblings: Mapping[tuple[object, ...], list[Planned]], registry: Registry
) -> Iterator[Finding]:
    overlay, gates = entry.overlay, entry.plan.gates
    for gate in gates:
        if gate.problem:
            yield overlay.finding("cannot-run", f"in {overlay.name}, {gate.problem}")
        elif entry.plan.floor_applies and _only_warns(gate):
            cause = f"in {overlay.name}, every limit of {gate.check} is a warning, so no speed is too slow"
            yield overlay.finding("cannot-fail", cause)
    for problem in orphan_problems(entry.recipe, registry):
        yield overlay.finding("orphan-limit", problem)
    if lack := floor_problem(entry.recipe, registry, gates):
        sibling = next((siblings[key][0] for key in _likeness_keys(entry.recipe) if key in siblings), None)
        if sibling:
            checks = ", ".join(gate.check for gate in sibling.plan.gates if gate.problem is None)
            lack = f"{lack.removesuffix('.')}. Its sibling {sibling.overlay.name} has {checks}"
        yield overlay.finding("floor", lack)


def _only_warns(gate: Gate) -> bool:
    return all(limit.get("severity") == "warning" for limit in gate.limits if limit["source"] != DEFAULT_SOURCE)


def _limit_findings(overlay: Overlay, registry: Registry) -> Iterator[Finding]:
    for limit in overlay.validation.get(PERFORMANCE, {}).get("constraints", []):
        name, spec = limit["name"], registry.metrics.get(limit["name"])
        if spec and not any(_catches_worse(bound, spec) for bound in parse_bounds(limit, spec)):
            cause = f"{name} '{limit['value']}' holds however bad the result is, since {spec['better']} is better"
            yield overlay.finding("cannot-fail", cause, (PERFORMANCE, name))
    own = {"constraints": overlay.constraints, "validation": overlay.validation}
    for name in (constraint["name"] for constraint in readiness_constraints(own)):
        if is_fact_name(name) and name not in READABLE:
            cause = f"{name} cannot be read from the cluster, so it ends in an error.{did_you_mean(name, READABLE)}"
            yield overlay.finding("cannot-run", cause, (READINESS, name))


def _catches_worse(bound: Bound, spec: Mapping[str, Any]) -> bool:
    if spec["better"] == "higher":
        return bound.operator in (*FLOORS, "==") and bound.number > 0
    return bound.operator in (*CEILINGS, "==") and (spec["unit"] != SHARE or not bound.holds(1))


def _placement_findings(entry: Planned, catalog: Catalog) -> Iterator[Finding]:
    """Criteria that put an overlay where its author did not mean it to be."""
    overlay = entry.overlay
    if overlay.criteria is None or not concrete(overlay.criteria):
        return
    omitted = {key: value for key, value in entry.recipe["criteria"].items() if key not in overlay.criteria}
    if omitted:
        cause = (
            f"the criteria omit {describe(omitted)}, so the base {overlay.base} is drawn into other clusters' recipes"
        )
        yield overlay.finding("loose-criteria", cause)
    try:
        # Only a private overlay applies later by name than by criteria.
        by_criteria = compose_query(concrete(overlay.criteria), catalog) if overlay.private else entry.recipe
    except RecipeError as error:
        yield error.finding
        return
    own = [(READINESS, overlay.constraints, by_criteria["constraints"])] + [
        (phase, stated.get("constraints", []), by_criteria["validation"][phase]["constraints"])
        for phase, stated in overlay.validation.items()
    ]
    for phase, constraints, resolved in own:
        sources = {constraint["name"]: constraint["source"] for constraint in resolved}
        for name in (constraint["name"] for constraint in constraints):
            winner = catalog.overlays.get(sources.get(name, ""))
            if winner and overlay not in catalog.chain(winner) and winner.private <= overlay.private:
                cause = f"{name} loses to {winner.name}, which applies later. Make that overlay this one's base"
                yield overlay.finding("shadowed", cause, (phase, name))
