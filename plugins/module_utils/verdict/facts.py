"""Comparing facts, which are versions or plain text, with a constraint."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import GateError
from .expression import CEILINGS, FLOORS, OPERATORS, Clause, parse_expression

_FACT_NAME = re.compile(r"[A-Z][A-Za-z0-9]*\.[^.\s]+\.\S+")
_VERSION = re.compile(r"[vV]?([0-9]{1,18}(?:\.[0-9]{1,18})*)([-+][\w.+-]*|\.[A-Za-z][\w.+-]*)?")


def is_fact_name(name: str) -> bool:
    """Whether the name has the form `Type.subtype.key`."""
    return bool(_FACT_NAME.fullmatch(name))


def names_a_version(text: str) -> bool:
    return bool(re.search("(?<![A-Za-z])version|Version|VERSION", text))


def parse_fact_limit(text: str) -> list[Clause]:
    clauses = parse_expression(text)
    for sign, operand in clauses:
        if re.fullmatch(r"v?[0-9.]+\.[xX*]", operand):
            raise GateError(f"'{operand}' has a wildcard. Write {operand[:-2]}, which stands for all of them")
        if sign in FLOORS + CEILINGS and not _VERSION.fullmatch(operand):
            raise GateError(f"'{sign}' needs a number or a version, and '{operand}' is neither")
    return clauses


def fact_satisfies(actual: str, clauses: Sequence[Clause]) -> bool:
    return all(_holds(actual, clause) for clause in clauses)


def _holds(actual: str, clause: Clause) -> bool:
    compare = OPERATORS[clause.operator]
    wanted, found = _VERSION.fullmatch(clause.operand), _VERSION.fullmatch(actual)
    if not wanted:
        return compare(actual, clause.operand)
    if not found:
        raise GateError(f"'{actual}' is not a version")
    # A version is compared as far as the limit spells it out, so 1.32 stands for every 1.32.x of any vendor.
    numbers, suffix = _numbers(wanted[1]), _suffix(wanted[2])
    found_numbers = (_numbers(found[1]) + [0] * len(numbers))[: len(numbers)]
    return compare((found_numbers, _suffix(found[2])[: len(suffix)]), (numbers, suffix))


def _numbers(dotted: str) -> list[int]:
    return [int(part) for part in dotted.split(".")]


def _suffix(text: str | None) -> list[tuple[int, str]]:
    return [(int(digits or -1), word) for digits, word in re.findall(r"([0-9]{1,18})|([A-Za-z]+)", text or "")]
