"""Checks one entry of a `constraints` list, wherever it was written."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..errors import GateError, did_you_mean
from ..verdict.bounds import is_numeric, parse_bounds
from ..verdict.expression import as_text
from ..verdict.facts import parse_fact_limit
from ..verdict.judge import compares_numbers
from ..verdict.query import compile_query
from ..verdict.readiness import READABLE
from .merge import Data
from .registry import Registry
from .settings import parse_setting

KEYS = ("name", "value", "severity", "unit", "remediation", "provisional", "query", "check", "source")
SEVERITIES = ("error", "warning")
_LIMIT_ONLY = ("severity", "query", "check")


class ConstraintError(GateError):
    """Says which key is at fault, so that the caller can name its line."""

    def __init__(self, key: str | None, cause: str) -> None:
        super().__init__(cause)
        self.key = key


def read_constraint(entry: object, registry: Registry) -> Data:
    """The entry with its value as text, once its keys and its grammar are right."""
    if not isinstance(entry, Mapping):
        raise ConstraintError(None, "a constraint is a mapping with a `name` and a `value`")
    constraint = {key: _read_field(key, value) for key, value in entry.items() if key not in KEYS or value is not None}
    constraint = {key: value for key, value in constraint.items() if value != ""}
    if "name" not in constraint:
        raise ConstraintError(None, "the constraint has no `name`")
    name = constraint["name"]
    if "value" not in constraint:
        raise ConstraintError("value", f'{name} has no `value`. One that starts with > needs quotes, as in ">= 5"')
    for key in _LIMIT_ONLY if name in registry.settings else ():
        if key in constraint:
            raise ConstraintError(key, f"{name} is a setting, not a limit, so it takes no `{key}`")
    try:
        _check_value(constraint, registry)
    except GateError as error:
        raise ConstraintError("value", f"{name}: {error}") from None
    return constraint


def _read_field(key: str, value: object) -> str | bool:
    if key not in KEYS:
        raise ConstraintError(key, f"unknown key '{key}' in a constraint.{did_you_mean(str(key), KEYS)}")
    if key == "provisional":
        if not isinstance(value, bool):
            raise ConstraintError(key, "`provisional` takes true or false")
        return value
    if not isinstance(value, str | int | float):
        raise ConstraintError(key, f"`{key}` takes text. Put it in quotes")
    text = as_text(value)
    if key == "severity":
        text = text.lower()
        if text not in ("", *SEVERITIES):
            raise ConstraintError(key, f"the severity '{value}' is neither error nor warning")
    if key == "query" and text:
        try:
            compile_query(text)
        except GateError as error:
            raise ConstraintError(key, str(error)) from None
    return text


def _check_value(constraint: Mapping[str, Any], registry: Registry) -> None:
    name = constraint["name"]
    spec = registry.metrics.get(name, {})
    if name in registry.settings:
        parse_setting(constraint, registry.settings[name])
    elif (spec or "query" in constraint) and compares_numbers(constraint, spec):
        parse_bounds(constraint, spec)
    # Under any other name a unit is left unchecked, so that a misspelt metric is reported by its name.
    elif name in READABLE or not is_numeric(constraint["value"]):
        parse_fact_limit(constraint["value"])
