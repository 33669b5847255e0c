"""Turns a parsed file into an overlay, a mixin or a resolved recipe, and notes every fault on the way."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..errors import GateError, did_you_mean
from ..verdict.expression import as_text
from ..verdict.units import parse_duration
from .constraints import ConstraintError, read_constraint
from .criteria import Criteria, normalise
from .findings import Finding, finding_at
from .merge import Data
from .registry import Registry
from .source import Source
from .vocabulary import PHASES, READINESS, check_fault, constraint_fault

API_VERSION = "perfgate.gpu/v1"
OVERLAY, MIXIN, RESULT = KINDS = ("RecipeMetadata", "RecipeMixin", "RecipeResult")
HEADER_KEYS = ("apiVersion", "kind", "metadata")
BODY_KEYS = {
    OVERLAY: ("base", "criteria", "mixins", "constraints", "componentRefs", "validation"),
    MIXIN: ("constraints", "componentRefs"),
    RESULT: (*HEADER_KEYS, "criteria", "constraints", "componentRefs", "validation", "deploymentOrder"),
}
PHASE_KEYS = ("checks", "constraints", "timeout", "nodeSelection", "infrastructure")
SELECTION_KEYS = ("selector", "maxNodes", "excludeNodes")
COMPONENT_LISTS = ("dependencyRefs", "manifestFiles", "preManifestFiles", "patches")
COMPONENT_KEYS = (
    *("name", "namespace", "chart", "type", "source", "version", "tag", "valuesFile", "overrides", "path", "cleanup"),
    *("expectedResources", "healthCheckAsserts", "healthCheckSkip", *COMPONENT_LISTS),
)
_API_VERSIONS = re.compile(rf"{re.escape(API_VERSION)}|aicr\.(run|nvidia\.com)/\S+")


@dataclass(eq=False)
class Overlay:
    name: str
    kind: str = OVERLAY
    # From the user's own file or folders, not from the catalog.
    private: bool = False
    base: str | None = None
    criteria: Criteria | None = None
    mixins: list[str] = field(default_factory=list)
    constraints: list[Data] = field(default_factory=list)
    components: list[Data] = field(default_factory=list)
    validation: dict[str, Data] = field(default_factory=dict)
    # For a resolved recipe: the overlays that it came from.
    applied: list[str] = field(default_factory=list)
    # "file:line" of the name, the base, and each ("mixin" or phase, name).
    places: dict[object, str] = field(default_factory=dict)
    faults: list[Finding] = field(default_factory=list)
    # Unknown or misplaced names. They stop only the recipes that apply this overlay: a newer catalog may have more.
    misnamed: list[Finding] = field(default_factory=list)

    def finding(self, rule: str, cause: object, at: object = "name") -> Finding:
        return finding_at(self.places[at], self.name, rule, cause)


def is_recipe_file(source: Source) -> bool:
    """False for the other files of a catalog. A recipe whose `kind` is missing or misspelt must not be passed over."""
    return any(isinstance(document, dict) and _is_recipe(document) for document in source.documents)


def _is_recipe(document: Data) -> bool:
    kind, version, spec = as_text(document.get("kind") or ""), str(document.get("apiVersion")), document.get("spec")
    if not kind:
        return bool(document.keys() & {"apiVersion", "spec", "constraints", "validation"})
    has_body = isinstance(spec, dict) and bool(spec.keys() & set(BODY_KEYS[OVERLAY]))
    return kind in KINDS or version == API_VERSION or (has_body and bool(_API_VERSIONS.fullmatch(version)))


def read_overlay(source: Source, registry: Registry, private: bool) -> Overlay:
    return _Reader(source, registry, Overlay(source.path.stem, private=private)).read()


class _Reader:
    def __init__(self, source: Source, registry: Registry, overlay: Overlay) -> None:
        self.source, self.registry, self.overlay = source, registry, overlay

    def read(self) -> Overlay:
        document, *others = self.source.documents
        self.overlay.places["name"] = self.source.place(document)
        if not isinstance(document, dict):
            self._fault(document, None, "a recipe is a mapping with apiVersion, kind, metadata and spec")
        elif self._header(document):
            self._body(document)
        if others:
            self._fault(others[0], None, "a second document starts here. Keep each recipe in a file of its own")
        return self.overlay

    def _fault(self, container: object, key: object, cause: object, rule: str = "invalid") -> None:
        self.overlay.faults.append(finding_at(self.source.place(container, key), self.overlay.name, rule, cause))

    def _misnamed(self, container: object, key: object, cause: str | None) -> None:
        if cause:
            place = self.source.place(container, key)
            self.overlay.misnamed.append(finding_at(place, self.overlay.name, "unknown-name", cause))

    def _known_keys(self, mapping: Data, keys: Collection[str], where: str) -> bool:
        unknown = [key for key in mapping if key not in keys]
        for key in unknown:
            hint = did_you_mean(key, keys) or f" The keys there are {', '.join(keys)}."
            self._fault(mapping, key, f"unknown key '{key}' in {where}.{hint}", "unknown-key")
        return not unknown

    def _mapping(self, parent: Data, key: str, keys: Collection[str] | None = None) -> Data:
        value = parent.get(key)
        if not isinstance(value, dict):
            if value is not None:
                self._fault(parent, key, f"`{key}` takes a mapping")
            return {}
        if keys:
            self._known_keys(value, keys, f"`{key}`")
        return value

    def _list(self, parent: Data, key: str) -> list[Any]:
        value = parent.get(key)
        if not isinstance(value, list | None):
            self._fault(parent, key, f"`{key}` takes a list")
        return value if isinstance(value, list) else []

    def _text(self, parent: Any, key: Any) -> str:
        value = parent[key] if isinstance(parent, list) else parent.get(key)
        if isinstance(value, list | dict) or (isinstance(parent, list) and value in (None, "")):
            self._fault(parent, key, "a name is expected here")
            return ""
        return "" if value is None else as_text(value)

    def _names(self, parent: Data, key: str) -> dict[str, int]:
        """Each name of a list, with its index."""
        items = self._list(parent, key)
        return {name: index for index in range(len(items)) if (name := self._text(items, index))}

    def _header(self, document: Data) -> bool:
        metadata = self._mapping(document, "metadata")
        name = self._text(metadata, "name")
        if name:
            self.overlay.name = name
            self.overlay.places["name"] = self.source.place(metadata, "name")
        kind = self._text(document, "kind")
        if (
            kind != RESULT
            and kind in (*KINDS, "")
            and not self._known_keys(document, (*HEADER_KEYS, "spec"), "the file")
        ):
            return False
        if kind not in KINDS:
            found = f"the kind '{kind}' is not a recipe.{did_you_mean(kind, KINDS)}" if kind else "`kind` is missing."
            self._fault(document, "kind", f"{found} The kinds are {', '.join(KINDS)}")
            return False
        self.overlay.kind = kind
        if not _API_VERSIONS.fullmatch(self._text(document, "apiVersion")):
            self._fault(document, "apiVersion", f"`apiVersion` must be {API_VERSION}, aicr.run/* or aicr.nvidia.com/*")
        if kind == RESULT:
            self.overlay.applied = list(self._names(metadata, "appliedOverlays"))
        elif not name:
            self._fault(document, "metadata", "`metadata.name` is missing")
        elif misplaced := sorted(metadata.keys() & set(BODY_KEYS[OVERLAY])):
            self._fault(metadata, misplaced[0], f"`{misplaced[0]}` belongs under `spec`", "unknown-key")
        return True

    def _body(self, document: Data) -> None:
        overlay, keys = self.overlay, BODY_KEYS[self.overlay.kind]
        if overlay.kind == RESULT:
            self._known_keys(document, keys, "the file")
        body = document if overlay.kind == RESULT else self._mapping(document, "spec", keys)
        if not body.keys() - set(HEADER_KEYS) and overlay.kind == RESULT:
            self._fault(document, None, "the resolved recipe has no content", "empty")
        if "spec" not in document and overlay.kind != RESULT:
            self._fault(document, None, "`spec` is missing", "empty")
        overlay.base = self._text(body, "base") or None
        overlay.places["base"] = self.source.place(body, "base")
        for name, index in self._names(body, "mixins").items():
            overlay.mixins.append(name)
            overlay.places["mixin", name] = self.source.place(body["mixins"], index)
        if body.get("criteria") is not None:
            overlay.criteria = self._criteria(self._mapping(body, "criteria"))
        overlay.constraints = list(self._constraints(body, READINESS))
        overlay.components = list(self._components(self._list(body, "componentRefs")))
        validation = self._mapping(body, "validation", PHASES)
        phases = [phase for phase in PHASES if validation.get(phase) is not None]
        overlay.validation = {phase: self._phase(validation, phase) for phase in phases}

    def _criteria(self, written: Data) -> Criteria:
        criteria: Criteria = {}
        for key, value in written.items():
            if key.lower() in criteria:
                self._fault(written, key, f"duplicate key '{key}'", "duplicate")
            try:
                criteria[key.lower()] = normalise(key.lower(), value)
            except GateError as error:
                self._fault(written, key, error)
        return criteria

    def _constraints(self, parent: Data, phase: str) -> Iterator[Data]:
        entries, seen = self._list(parent, "constraints"), set()
        for index, entry in enumerate(entries):
            try:
                constraint = read_constraint(entry, self.registry)
            except ConstraintError as error:
                container, key = (entry, error.key) if error.key else (entries, index)
                self._fault(container, key, error, "constraint")
                continue
            name = constraint["name"]
            if name in seen:
                cause = f"duplicate constraint '{name}'. Write two bounds as one range, such as '>= 1, < 5'"
                self._fault(entry, "name", cause, "duplicate")
            seen.add(name)
            self._misnamed(entry, "name", constraint_fault(constraint, phase, self.registry))
            self.overlay.places[phase, name] = self.source.place(entry, "name")
            recorded = constraint.get("source") if self.overlay.kind == RESULT else None
            yield {**constraint, "source": recorded or self.overlay.name}

    def _components(self, entries: list[Any]) -> Iterator[Data]:
        seen = set()
        for index, entry in enumerate(entries):
            if isinstance(entry, dict) and not self._known_keys(entry, COMPONENT_KEYS, "a component"):
                continue
            name = self._text(entry, "name") if isinstance(entry, dict) else ""
            if not name:
                self._fault(entries, index, "a component is a mapping with a `name`")
                continue
            if name in seen:
                self._fault(entry, "name", f"duplicate component '{name}'", "duplicate")
            seen.add(name)
            component = {**entry, "name": name, "overrides": self._mapping(entry, "overrides")}
            component.update({key: list(self._names(entry, key)) for key in COMPONENT_LISTS if key in entry})
            yield {key: value for key, value in component.items() if value not in (None, "", [], {})}

    def _phase(self, validation: Data, phase: str) -> Data:
        resolved = self.overlay.kind == RESULT
        written = self._mapping(validation, phase, (*PHASE_KEYS, "checkSources") if resolved else PHASE_KEYS)
        stated: Data = {}
        if written.get("checks") is not None:
            checks = self._names(written, "checks")
            for check, index in checks.items():
                self._misnamed(written["checks"], index, check_fault(check, phase, self.registry))
            recorded = self._mapping(written, "checkSources")
            sources = {check: self._text(recorded, check) or self.overlay.name for check in checks}
            stated.update(checks=list(checks), checkSources=sources)
        if written.get("constraints") is not None:
            stated["constraints"] = list(self._constraints(written, phase))
        if timeout := self._text(written, "timeout"):
            stated["timeout"] = timeout
            try:
                parse_duration(timeout)
            except GateError as error:
                self._fault(written, "timeout", error)
        if written.get("nodeSelection") is not None:
            stated["nodeSelection"] = self._node_selection(self._mapping(written, "nodeSelection", SELECTION_KEYS))
        return stated

    def _node_selection(self, written: Data) -> Data:
        selector = self._mapping(written, "selector")
        cap = self._text(written, "maxNodes") or "0"
        if not re.fullmatch("[0-9]{1,9}", cap):
            self._fault(written, "maxNodes", f"`maxNodes` takes a whole number, and has '{cap}'")
            cap = "0"
        selection = {
            "selector": {label: self._text(selector, label) for label in selector},
            "maxNodes": int(cap),
            "excludeNodes": list(self._names(written, "excludeNodes")),
        }
        return {key: value for key, value in selection.items() if value}
