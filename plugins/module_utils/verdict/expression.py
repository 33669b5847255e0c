"""The one grammar of a constraint's value: clauses of an operator and an operand, all of which must hold."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import GateError

MAX_LENGTH = 200
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
    "!=": operator.ne,
}
FLOORS = (">=", ">")
CEILINGS = ("<=", "<")

_SIGNS = "<>=!~^\u2264\u2265\u2260"
_CLAUSE = re.compile(rf"([{_SIGNS}][{_SIGNS}\s]*)?(.*)", re.DOTALL)
_SEPARATOR = re.compile(rf",|(?<=[^{_SIGNS},\s])\s+(?=[{_SIGNS}])")


class Clause(NamedTuple):
    operator: str
    operand: str


def as_text(value: object) -> str:
    """A scalar as a recipe would spell it."""
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def starts_with_operator(text: str) -> bool:
    return text.startswith(tuple(_SIGNS))


def parse_expression(text: str) -> list[Clause]:
    if len(text) > MAX_LENGTH:
        raise GateError(f"the value is longer than {MAX_LENGTH} characters")
    if re.search(r"[0-9],[0-9]", text):
        raise GateError(f"'{text}' has a comma inside a number. Write 5000 or 0.5; a comma separates a range's bounds")
    parts = [part.strip() for part in _SEPARATOR.split(text)]
    return [_parse_clause(part, text, in_range=len(parts) > 1) for part in parts]


def _parse_clause(part: str, text: str, in_range: bool) -> Clause:
    signs, operand = _CLAUSE.findall(part)[0]
    signs = signs.strip()
    if signs and signs not in OPERATORS:
        raise GateError(f"'{text}' has the unknown operator '{signs}'. Use one of {', '.join(OPERATORS)}")
    if not operand:
        raise GateError(f"'{text}' lacks a value to compare with")
    if re.search(rf"[{_SIGNS}|&]", operand) or (in_range and not signs):
        raise GateError(f"'{text}' is not a comparison or a range, such as '>= 5' or '>= 1.32, < 1.35'")
    return Clause(signs or "==", operand)
