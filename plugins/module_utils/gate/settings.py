"""Reads the `gate_` variables as people give them: typed in YAML, or as the strings of -e and AWX surveys."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..errors import GateError, did_you_mean
from ..variables import Variables
from ..verdict.units import parse_duration, parse_share

PREFIX = "gate_"
NAMES = tuple(f"{PREFIX}{item.name}" for item in fields(Variables))
# These belong to the other playbooks, or are set by this one.
OTHER_NAMES = (
    "gate_step",
    "gate_outcome",
    "gate_reports",
    "gate_repeats",
    "gate_calibrate_output",
    "gate_cleanup_cache",
)
CHOICES = {"scope": ("sample", "fleet"), "cache_access_mode": ("ReadWriteOnce", "ReadWriteMany")}
NAMESPACE = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
SHORTEST_LEASE_S = 5
# In `results`, the key of a file that was given with no check's name.
ANY_CHECK = ""


def _decoded(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) and value.startswith(("{", "[")) else value


def _text(value: Any) -> str:
    if isinstance(value, Mapping | list | bool):
        raise ValueError("it must be text")
    return str(value)


def _count(value: Any) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", str(value)):
        raise ValueError("it must be a whole number from 1 up")
    return int(value)


def _seconds(value: Any) -> float:
    if (seconds := parse_duration(value)) <= 0:
        raise ValueError("it must be a time above zero, such as 90s or 10m")
    return seconds


def _names(value: Any) -> list[str]:
    value = _decoded(value)
    parts = value if isinstance(value, list) else re.split(r"[,\n]", _text(value))
    return [name for part in parts if (name := _text(part).strip())]


def _labels(value: Any) -> dict[str, str]:
    value = _decoded(value)
    if isinstance(value, Mapping):
        return {str(key): str(item).lower() if isinstance(item, bool) else _text(item) for key, item in value.items()}
    pairs = [part.partition("=") for part in _names(value)]
    if not all(key and equals for key, equals, _ in pairs):
        raise ValueError("it must be a mapping, or name=value pairs with commas between")
    return {key.strip(): item.strip() for key, _, item in pairs}


def _files(value: Any) -> dict[str, str]:
    is_path = isinstance(value, str) and not re.match(r"\{|[a-z-]+=", value)
    return {ANY_CHECK: value} if is_path else _labels(value)


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value := _decoded(value), Mapping):
        raise ValueError("it must be a mapping")
    return dict(value)


def _objects(value: Any) -> list[dict[str, Any]]:
    if not isinstance(value := _decoded(value), list) or not all(isinstance(item, Mapping) for item in value):
        raise ValueError("it must be a list of mappings")
    return [dict(item) for item in value]


PARSERS: dict[str, Callable[[Any], Any]] = {
    "str": _text,
    "bool": boolean,
    "Count": _count,
    "Seconds": _seconds,
    "Share": parse_share,
    "Share | None": parse_share,
    "Names": _names,
    "Labels": _labels,
    "Files": _files,
    "Table": _table,
    "Objects": _objects,
}


def read_variables(given: Mapping[str, Any]) -> tuple[Variables, list[str]]:
    """The variables, and a message for each that is wrong and so was left at its default."""
    variables, problems = Variables(), []
    for item in fields(Variables):
        value = given.get(PREFIX + item.name)
        value = value.strip() if isinstance(value, str) else value
        if value in (None, ""):
            continue
        try:
            setattr(variables, item.name, _checked(item.name, PARSERS[str(item.type)](value)))
        except (GateError, ValueError, TypeError) as error:
            problems.append(f"{PREFIX}{item.name} cannot be {value!r}: {str(error).rstrip('.')}.")
    return variables, problems + _conflicts(variables)


def _checked(name: str, value: Any) -> Any:
    if name in CHOICES:
        for choice in CHOICES[name]:
            if choice.lower() == value.lower():
                return choice
        raise ValueError(f"choose {' or '.join(CHOICES[name])}")
    if name == "namespace" and not NAMESPACE.fullmatch(value):
        raise ValueError("a namespace's name has up to 63 lower-case letters, digits and hyphens")
    if name == "lease" and value < SHORTEST_LEASE_S:
        raise ValueError(f"a lease shorter than {SHORTEST_LEASE_S} s cannot be renewed in time")
    return value


def _conflicts(variables: Variables) -> list[str]:
    targets = [PREFIX + name for name in ("endpoint", "service", "results") if getattr(variables, name)]
    is_fleet = variables.scope == "fleet"
    rules = {
        f"Give only one of {' and '.join(targets)}.": len(targets) > 1,
        f"gate_scope=fleet deploys on every node, so it cannot be used with {''.join(targets[:1])}.": is_fleet
        and targets,
        "gate_keep would hold the whole fleet's GPUs. Use it with gate_nodes and the default scope.": is_fleet
        and variables.keep,
        "gate_rerun needs gate_scope=fleet.": variables.rerun and not is_fleet,
    }
    return [message for message, broken in rules.items() if broken]


def misspelt(names: list[str], known: list[str]) -> list[str]:
    return [f"There is no variable {name}.{did_you_mean(name, known)}" for name in sorted(names) if name not in known]
