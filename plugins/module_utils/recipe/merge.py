"""aicr's rules for laying one overlay's content over another's. No function changes its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

Data = dict[str, Any]

_ACCUMULATED = ("dependencyRefs", "manifestFiles", "preManifestFiles")


def deep_merge(under: Mapping[str, Any], over: Mapping[str, Any]) -> Data:
    """As in Helm values, null removes an inherited key."""
    merged = dict(under)
    for key, value in over.items():
        if value is None and key in merged:
            del merged[key]
        elif isinstance(value, Mapping) and isinstance(merged.get(key), Mapping):
            merged[key] = deep_merge(merged[key], value)
        else:
            merged[key] = value
    return merged


def union(first: Iterable[str], second: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def merge_constraints(under: Iterable[Data], over: Iterable[Data]) -> list[Data]:
    """The later one replaces the earlier whole: a stricter limit must not inherit `severity: warning`."""
    return list({constraint["name"]: constraint for constraint in [*under, *over]}.values())


def merge_components(under: Iterable[Data], over: Iterable[Data]) -> list[Data]:
    merged = {component["name"]: component for component in under}
    for component in over:
        fields = dict(merged.get(component["name"], {}))
        for key, value in component.items():
            if key == "overrides":
                fields[key] = deep_merge(fields.get(key, {}), value)
            elif key in _ACCUMULATED:
                fields[key] = union(fields.get(key, []), value)
            else:
                fields[key] = value
        merged[component["name"]] = fields
    return list(merged.values())


def merge_phase(under: Data, over: Data) -> Data:
    """`over` has only the keys that its overlay states. An empty list clears, and other keys are replaced."""
    merged = {"checks": [], "checkSources": {}, "constraints": [], **under, **over}
    if over.get("checks"):
        merged["checks"] = union(under.get("checks", []), over["checks"])
        merged["checkSources"] = {**over["checkSources"], **under.get("checkSources", {})}
    if over.get("constraints"):
        merged["constraints"] = merge_constraints(under.get("constraints", []), over["constraints"])
    return merged


def is_enabled(component: Mapping[str, Any]) -> bool:
    return (component.get("overrides") or {}).get("enabled") is not False
