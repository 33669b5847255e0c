"""The data that drives dispatch: checks, runtimes, fabrics and accelerators."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ..errors import GateError, did_you_mean
from .criteria import KEYS
from .merge import Data, deep_merge
from .source import LOADER

GROUP_SUFFIX = "-group"
_RUNTIME_KEYS = ("check", "component", "role", "routing_modes")


@dataclass(frozen=True)
class Registry:
    checks: dict[str, Data]
    runtimes: dict[str, Data]
    fabrics: dict[str, Data]
    accelerators: dict[str, Data]

    @classmethod
    def load(
        cls, shipped: Path, runtimes: Mapping[str, Any] | None = None, fabrics: Mapping[str, Any] | None = None
    ) -> Registry:
        def read(name: str) -> Data:
            return dict(yaml.load((shipped / f"{name}.yaml").read_bytes(), Loader=LOADER))

        registry = cls(
            checks=read("checks"),
            runtimes=_lay_over(read("runtimes"), runtimes or {}, "gate_runtimes"),
            fabrics=_lay_over(read("fabrics"), fabrics or {}, "gate_fabrics"),
            accelerators=read("accelerators"),
        )
        for name, runtime in registry.runtimes.items():
            registry._check_runtime(f"gate_runtimes: '{name}'", runtime)
        for name, fabric in registry.fabrics.items():
            registry._check_serves(f"gate_fabrics: '{name}'", fabric.get("serves") or [])
        return registry

    @cached_property
    def metrics(self) -> dict[str, Data]:
        return {
            name: {"whole_node": False, **spec, "check": check}
            for check, entry in self.checks.items()
            for name, spec in entry["metrics"].items()
        }

    @cached_property
    def settings(self) -> dict[str, Data]:
        return {name: spec for entry in self.checks.values() for name, spec in entry["settings"].items()}

    def _check_runtime(self, place: str, runtime: Data) -> None:
        for key in runtime.keys() - set(_RUNTIME_KEYS):
            # A role may read keys of its own, so only a near miss is refused.
            if hint := did_you_mean(key, set(_RUNTIME_KEYS) - runtime.keys()):
                raise GateError(f"{place} has the unknown key '{key}'.{hint}")
        if not runtime.get("role") or not isinstance(runtime["role"], str):
            raise GateError(f"{place} needs a `role`.")
        if not isinstance(runtime.get("routing_modes", []), list) or not isinstance(runtime.get("component", ""), str):
            raise GateError(f"{place} takes one name under `component` and a list under `routing_modes`.")
        self._check_name(place, runtime.get("check"), "inference")

    def _check_serves(self, place: str, serves: object) -> None:
        if not isinstance(serves, list) or not all(isinstance(entry, Mapping) for entry in serves):
            raise GateError(f"{place} takes a list of mappings under `serves`.")
        for entry in serves:
            self._check_name(place, entry.get("check"), "nccl")
            for key in entry.keys() - {"check", *KEYS}:
                raise GateError(f"{place} has the unknown key '{key}' under `serves`.{did_you_mean(key, KEYS)}")

    def _check_name(self, place: str, check: object, kind: str) -> None:
        choices = [name for name, entry in self.checks.items() if entry["kind"] == kind]
        if check not in choices:
            raise GateError(f"{place} needs a `check`, one of: {', '.join(choices)}.")


def _lay_over(shipped: Data, own: Mapping[str, Any], variable: str) -> Data:
    """The user's entries come first, new ones before changed ones, because the first that fits is chosen."""
    if not isinstance(own, Mapping) or not all(isinstance(entry, Mapping) for entry in own.values()):
        raise GateError(f"{variable} must map each name to a mapping.")
    merged = deep_merge(shipped, own)
    return {name: merged[name] for name in sorted(merged, key=lambda name: (name not in own, name in shipped))}
