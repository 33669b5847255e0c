"""Which runtime or fabric carries a check. Each function raises GateError with the reason where none does."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..errors import GateError, did_you_mean
from .criteria import ANY, describe, normalise
from .merge import is_enabled
from .registry import Registry


def enabled_runtimes(recipe: Mapping[str, Any], registry: Registry) -> list[str]:
    enabled = {component["name"] for component in recipe.get("componentRefs") or [] if is_enabled(component)}
    return [name for name, runtime in registry.runtimes.items() if runtime.get("component") in enabled]


def choose_runtime(check: str, recipe: Mapping[str, Any], settings: Mapping[str, Any], registry: Registry) -> str:
    runtimes = {name: runtime for name, runtime in registry.runtimes.items() if runtime["check"] == check}
    chosen = settings.get("inference-runtime")
    found = [chosen] if chosen else [name for name in enabled_runtimes(recipe, registry) if name in runtimes]
    if not found:
        components = " or ".join(runtime["component"] for runtime in runtimes.values() if "component" in runtime)
        raise GateError(
            f"{check} has no runtime. Enable the component {components}, "
            "or measure a running server with gate_endpoint or gate_service."
        )
    if len(found) > 1:
        raise GateError(f"{check} has several runtimes: {', '.join(found)}. Choose with the setting inference-runtime.")
    name = found[0]
    if name not in runtimes:
        raise GateError(f"There is no runtime '{name}'.{did_you_mean(name, runtimes)} Known: {', '.join(runtimes)}.")
    mode, modes = settings.get("inference-routing-mode"), runtimes[name].get("routing_modes", [])
    if mode and mode not in modes:
        advice = f"It has: {', '.join(map(str, modes))}." if modes else "Remove the setting inference-routing-mode."
        raise GateError(f"The routing mode '{mode}' is not implemented for the runtime {name}. {advice}")
    return str(name)


def choose_fabric(check: str, recipe: Mapping[str, Any], settings: Mapping[str, Any], registry: Registry) -> str:
    if named := re.findall(r"[^,\s]+", settings.get("nccl-fabric", "")):
        return _named_fabric(check, named, registry)
    criteria = recipe.get("criteria") or {}
    for name, fabric in registry.fabrics.items():
        if any(_serves(entry, check, criteria) for entry in fabric.get("serves") or []):
            return name
    cluster = describe({key: criteria.get(key, ANY) for key in ("service", "accelerator")})
    raise GateError(
        f"{check} has no fabric for {cluster}. Choose one with the setting nccl-fabric "
        f"({', '.join(registry.fabrics)}), or add one with gate_fabrics."
    )


def _named_fabric(check: str, named: list[str], registry: Registry) -> str:
    """Of several, NVLS takes the one with a ComputeDomain and the other checks one without."""
    for name in named:
        if name not in registry.fabrics:
            known = ", ".join(registry.fabrics)
            raise GateError(f"There is no fabric '{name}'.{did_you_mean(name, registry.fabrics)} Known: {known}.")
    wanted = bool(registry.checks[check].get("compute_domain"))
    return min(named, key=lambda name: bool(registry.fabrics[name].get("compute_domain")) != wanted)


def _serves(entry: Mapping[str, Any], check: str, criteria: Mapping[str, Any]) -> bool:
    def fits(key: str, allowed: object) -> bool:
        values = {normalise(key, value) for value in (allowed if isinstance(allowed, list) else [allowed])}
        return bool(values & {ANY, criteria.get(key, ANY)})

    return entry["check"] == check and all(fits(key, allowed) for key, allowed in entry.items() if key != "check")
