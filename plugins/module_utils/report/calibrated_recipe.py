"""The text of the file that calibration writes."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import yaml

from ..recipe.overlay import API_VERSION, OVERLAY
from ..verdict.judge import judge
from .remarks import recipe_name
from .spread import Limit
from .text import Data, one_line

MARK = "# Written by perfgate.gpu.calibrate."
SUFFIX = "-calibrated"
_SLOT = "the calibrated limits go here"


def overlay_text(
    report: Data, limits: Sequence[Limit], origin: Sequence[str], specs: Data, lookup: Callable[[str], Data | None]
) -> str:
    recipe, base = report["recipe"], recipe_name(report).removesuffix(SUFFIX)
    name, replaced = base + SUFFIX, {limit.name for limit in limits}
    rest, in_catalog = _without(recipe, replaced), lookup(base)
    document: dict[str, Any]
    if in_catalog and _without(in_catalog, replaced) == rest:
        spec = {"base": base, "validation": {"performance": {"constraints": [_SLOT]}}}
        document = {"apiVersion": API_VERSION, "kind": OVERLAY, "metadata": {"name": name}, "spec": spec}
        source = {}
    else:
        origin = [*origin, f"The catalog has no overlay equal to the measured {base}, so this file holds all of it."]
        applied = [overlay for overlay in recipe["metadata"].get("appliedOverlays") or [] if overlay != name]
        document = {"apiVersion": API_VERSION, "metadata": {"name": name, "appliedOverlays": [*applied, name]}, **rest}
        document["validation"]["performance"]["constraints"].append(_SLOT)
        source = {"source": name}
    before, _, after = yaml.safe_dump(document, sort_keys=False).rpartition(f"- {_SLOT}\n")
    before, _, indent = before.rpartition("\n")
    entries = [line for limit in limits for line in _entry(limit, recipe, specs, source)]
    lines = [MARK, *(line for text in origin for line in _comment(text)), "---", before]
    return "\n".join([*lines, *(indent + line for line in entries), after])


def _performance_limits(recipe: Data) -> list[dict[str, Any]]:
    return list(((recipe.get("validation") or {}).get("performance") or {}).get("constraints") or [])


def _without(recipe: Data, names: set[str]) -> dict[str, Any]:
    """A copy of all that a recipe says, but for its name and those limits."""
    kept = [constraint for constraint in _performance_limits(recipe) if constraint["name"] not in names]
    copy: dict[str, Any] = json.loads(json.dumps({key: value for key, value in recipe.items() if key != "metadata"}))
    copy.setdefault("validation", {}).setdefault("performance", {})["constraints"] = kept
    return copy


def _entry(limit: Limit, recipe: Data, specs: Data, source: Data) -> list[str]:
    old = next((entry for entry in _performance_limits(recipe) if entry["name"] == limit.name), {})
    lines = _comment(f"Measured: {limit.origin}.")
    if old:
        loosened = judge([old], {limit.name: limit.bound}, specs)[0]["status"] == "failed"
        lines += _comment(f"Replaces {old['value']}{', which is STRICTER' if loosened else ''}.")
    kept = {key: old[key] for key in ("severity", "remediation") if old.get(key)}
    fields = {"name": limit.name, "value": limit.value, **kept, **source}
    return lines + yaml.safe_dump([fields], sort_keys=False).splitlines()


def _comment(text: str) -> list[str]:
    return textwrap.wrap(one_line(text), 110, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)
