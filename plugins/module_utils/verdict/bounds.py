"""A numeric limit as bounds in its metric's own unit."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ..errors import GateError
from .expression import CEILINGS, FLOORS, OPERATORS, as_text, parse_expression
from .units import SHARE, convert, format_number, split_quantity


class Bound(NamedTuple):
    operator: str
    number: Decimal

    def __str__(self) -> str:
        return f"{self.operator} {format_number(self.number)}"

    def holds(self, actual: float) -> bool:
        return OPERATORS[self.operator](actual, float(self.number))

    def headroom(self, actual: float) -> float:
        """How far the value is on the good side; negative when it is on the other."""
        above = actual - float(self.number)
        if self.operator in FLOORS + CEILINGS:
            return above if self.operator in FLOORS else -above
        return abs(above) if self.operator == "!=" else -abs(above)

    def relaxed(self, tolerance: float, scale: float) -> Bound:
        """Slack is a share of the bound, so zero stays zero. `==` and `!=` get none."""
        number = self.number * Decimal(str(scale)) if self.operator in FLOORS else self.number
        slack = abs(number) * Decimal(str(tolerance))
        direction = (self.operator in CEILINGS) - (self.operator in FLOORS)
        return Bound(self.operator, number + direction * slack)


def is_numeric(value: str) -> bool:
    return all(split_quantity(clause.operand) for clause in parse_expression(value))


def measured_unit(constraint: Mapping[str, Any], spec: Mapping[str, Any]) -> str:
    """For a value that no check defines, the constraint's own `unit` says what it is measured in."""
    return str(spec.get("unit") or constraint.get("unit") or "")


def parse_bounds(constraint: Mapping[str, Any], spec: Mapping[str, Any]) -> list[Bound]:
    text = as_text(constraint["value"])
    target = measured_unit(constraint, spec)
    default_unit = constraint.get("unit") or target
    # A `unit` of the wrong kind is refused even where every bound has its own.
    convert(Decimal(1), default_unit, target)
    bounds, units = [], []
    for sign, operand in parse_expression(text):
        quantity = split_quantity(operand)
        if not quantity:
            raise GateError(f"'{operand}' is not a finite number")
        number, unit = quantity
        if unit and not target:
            raise GateError(f"'{operand}' cannot be converted until `unit` says what this value is measured in")
        bounds.append(Bound(sign, convert(number, unit or default_unit, target)))
        units.append(unit or constraint.get("unit"))
    if any(units) and not all(units):
        raise GateError(f"'{text}' gives a unit to only one bound. Give one to each")
    if target == SHARE and any(not 0 <= bound.number <= 1 for bound in bounds):
        raise GateError(f"'{text}' is outside 0 to 1. Write a share as 0.05 or 5%")
    if not _can_hold(bounds):
        raise GateError(f"no value can satisfy '{text}'")
    return bounds


def _can_hold(bounds: Sequence[Bound]) -> bool:
    edges = sorted(float(bound.number) for bound in bounds)
    between = [(low + high) / 2 for low, high in itertools.pairwise(edges)]
    candidates = [float("-inf"), *edges, *between, float("inf")]
    return any(all(bound.holds(value) for bound in bounds) for value in candidates)
