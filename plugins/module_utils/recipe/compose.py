"""Chooses the overlays of a recipe, orders them and merges them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..errors import GateError, did_you_mean
from .catalog import ROOT, Catalog
from .criteria import ANY, Criteria, concrete, describe
from .findings import RecipeError
from .merge import Data, merge_components, merge_constraints, merge_phase
from .overlay import API_VERSION, RESULT, Overlay
from .vocabulary import READINESS

_SUGGESTIONS = 5


def compose(wanted: Overlay | Criteria, catalog: Catalog) -> Data:
    """The result shares its parts with the catalog."""
    if isinstance(wanted, Overlay):
        return compose_named(wanted, catalog.with_overlay(wanted))
    return compose_query(wanted, catalog)


def compose_named(overlay: Overlay, catalog: Catalog) -> Data:
    if overlay.kind == RESULT:
        name = (overlay.applied or [overlay.name])[-1]
        return _merge(name, concrete(overlay.criteria or {}), [overlay], catalog, overlay.applied)
    chain = catalog.chain(overlay)
    # What an overlay leaves out it takes from its bases, so that it cannot shed the need for a gate by omission.
    criteria = concrete({key: value for link in chain for key, value in (link.criteria or {}).items()})
    anchor = next((link for link in reversed(chain) if link.criteria is not None), None)
    applied = _order(concrete(anchor.criteria or {}) if anchor else {}, catalog, anchor)
    # Overlays with no criteria go on top of all that their base resolves to.
    return _merge(overlay.name, criteria, _once([*applied, *chain]), catalog)


def compose_query(query: Criteria, catalog: Catalog) -> Data:
    applied = _order(query, catalog)
    for key, value in query.items():
        if not any((overlay.criteria or {}).get(key) == value for overlay in applied):
            raise GateError(_unhonoured(key, query, catalog))
    exact = concrete(applied[-1].criteria or {}) == query
    return _merge(applied[-1].name if exact else "-".join(map(str, query.values())), query, applied, catalog)


def _once(overlays: Iterable[Overlay]) -> list[Overlay]:
    return list(dict.fromkeys(overlays))


def _order(query: Criteria, catalog: Catalog, named: Overlay | None = None) -> list[Overlay]:
    matches = _once([*catalog.matching(query), *([named] if named else [])])
    chains = {overlay: catalog.chain(overlay) for overlay in sorted(matches, key=lambda overlay: overlay.name)}
    ancestors = {link for chain in chains.values() for link in chain[:-1]}

    def rank(overlay: Overlay) -> tuple[bool, int]:
        # The user's own overlay, asked for by name or file, must not lose to a peer by the alphabet.
        return overlay is named and overlay.private, len(concrete(overlay.criteria or {}))

    leaves = sorted((overlay for overlay in chains if overlay not in ancestors), key=rank)
    root = catalog.chain(catalog.overlays[ROOT]) if ROOT in catalog.overlays else []
    return _once([*root, *(link for leaf in leaves for link in chains[leaf])])


def _merge(
    name: str, criteria: Criteria, applied: Sequence[Overlay], catalog: Catalog, history: Sequence[str] = ()
) -> Data:
    constraints: list[Data] = []
    components: list[Data] = []
    validation: dict[str, Data] = {}
    mixins = _once(catalog.mixin(mixin, overlay) for overlay in applied for mixin in overlay.mixins)
    for overlay in [*applied, *mixins]:
        if overlay.misnamed:
            raise RecipeError(overlay.misnamed[0])
        if overlay in mixins:
            _refuse_redefinition(overlay, constraints, applied)
        constraints = merge_constraints(constraints, overlay.constraints)
        components = merge_components(components, overlay.components)
        for phase, stated in overlay.validation.items():
            validation[phase] = merge_phase(validation.get(phase, {}), stated)
    return {
        "apiVersion": API_VERSION,
        "kind": RESULT,
        "metadata": {"name": name, "appliedOverlays": list(history) or [overlay.name for overlay in applied]},
        "criteria": criteria,
        "constraints": constraints,
        "componentRefs": components,
        "validation": validation,
    }


def _refuse_redefinition(mixin: Overlay, inherited: Sequence[Data], applied: Sequence[Overlay]) -> None:
    sources = {constraint["name"]: constraint["source"] for constraint in inherited}
    for name in (constraint["name"] for constraint in mixin.constraints):
        if name in sources:
            # Point at the overlay that sets the constraint, or else at the one that brings in the mixin.
            setter = next((overlay for overlay in applied if overlay.name == sources[name]), None)
            culprit = setter or next(overlay for overlay in applied if mixin.name in overlay.mixins)
            cause = f"the mixin '{mixin.name}' may not redefine {name}, which '{sources[name]}' sets"
            at = (READINESS, name) if setter and (READINESS, name) in setter.places else "name"
            raise RecipeError(culprit.finding("mixin-conflict", cause, at))


def _unhonoured(key: str, query: Criteria, catalog: Catalog) -> str:
    value = query[key]
    others = {name: stated for name, stated in query.items() if name != key}
    everyone = {name: concrete(overlay.criteria or {}) for name, overlay in sorted(catalog.overlays.items())}
    message = f"No overlay honours {key}={value}" + (f" together with {describe(others)}." if others else ".")
    choices = sorted({str(criteria[key]) for criteria in everyone.values() if key in criteria})
    if str(value) not in choices:
        message += did_you_mean(str(value), choices)
    message += f" The choices for {key} are: {', '.join([*choices, ANY])}."
    for wanted in (query, others):
        near = [name for name, criteria in everyone.items() if wanted and wanted.items() <= criteria.items()]
        if near:
            near.sort(key=lambda name: len(everyone[name]))
            listed = "; ".join(f"{name} ({describe(everyone[name])})" for name in near[:_SUGGESTIONS])
            return f"{message} Nearest recipes: {listed}."
    return message
