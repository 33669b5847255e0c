"""Entries under `constraints` that configure a check and limit nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..errors import GateError
from ..verdict.expression import as_text, starts_with_operator
from ..verdict.units import convert, split_quantity

MAX_LIST = 32


def parse_setting(constraint: Mapping[str, Any], spec: Mapping[str, Any]) -> str | int | float | list[int]:
    text = as_text(constraint["value"])
    if starts_with_operator(text):
        raise GateError(f"this is a setting, not a limit, so it takes a plain value in place of '{text}'")
    if spec["type"] == "milliseconds":
        return _milliseconds(text, constraint.get("unit") or "ms")
    if spec["type"] == "integer":
        return _integer(text, spec)
    if spec["type"] == "integers":
        numbers = [_integer(part, spec) for part in re.split(r"\s*,\s*|\s+", text)]
        if len(numbers) > MAX_LIST:
            raise GateError(f"the list has more than {MAX_LIST} numbers")
        return numbers
    return text


def _integer(text: str, spec: Mapping[str, Any]) -> int:
    if not re.fullmatch("[0-9]{1,18}", text) or not spec["min"] <= int(text) <= spec["max"]:
        raise GateError(f"'{text}' is not a whole number from {spec['min']} to {spec['max']}")
    return int(text)


def _milliseconds(text: str, default_unit: str) -> float:
    quantity = split_quantity(text)
    if not quantity or quantity[0] <= 0:
        raise GateError(f"'{text}' is not a time above zero, such as 200 or 0.2 s")
    return float(convert(quantity[0], quantity[1] or default_unit, "ms"))
