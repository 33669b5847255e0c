"""One verdict as a table row, the same in every format."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .text import Data, is_number, number, one_line, quantity

HEADINGS = ("Constraint", "Measured", "Limit", "Margin", "Status", "Source")
PROVISIONAL = "provisional: a placeholder, not a limit measured on this kind of cluster"


class Row(NamedTuple):
    name: str
    measured: str
    limit: str
    margin: str
    status: str
    source: str
    provisional: bool
    # The limit as the recipe has it, where tolerance, scaling or a unit made the effective one differ.
    written: str

    def cells(self) -> list[str]:
        limit = self.limit + (f" (written {self.written})" if self.written else "") + (" *" if self.provisional else "")
        return [self.name, self.measured, limit, self.margin, self.status, self.source]


def status_of(verdict: Data) -> str:
    warns = verdict["status"] == "failed" and verdict.get("severity") == "warning"
    return "warning" if warns else str(verdict["status"])


def row(verdict: Data, prefix: str = "") -> Row:
    written = one_line(verdict.get("expected") or "")
    effective = one_line(verdict.get("effective") or written)
    return Row(
        name=one_line(prefix + verdict["name"]),
        measured=_measured(verdict),
        limit=effective,
        margin=_margin(verdict.get("margin")),
        status=status_of(verdict),
        source=one_line(verdict.get("source") or ""),
        provisional=bool(verdict.get("provisional")),
        written=written if written.replace(" ", "") != effective.replace(" ", "") else "",
    )


def limits_of(check: Data) -> list[tuple[Data, Row]]:
    """A check's own verdicts, then those of its fleet's whole-group runs."""
    groups = (check.get("fleet") or {}).get("groups") or []
    return [(verdict, row(verdict)) for verdict in check.get("constraints") or []] + [
        (verdict, row(verdict, f"{group['name']}: ")) for group in groups for verdict in group.get("constraints") or []
    ]


def worst_first(rows: Sequence[Row], most: int) -> list[Row]:
    """All rows in their order when they fit; otherwise those that did not pass are the ones kept."""
    return list(rows) if len(rows) <= most else sorted(rows, key=lambda row: row.status == "passed")[:most]


def aligned(rows: Sequence[Row]) -> list[str]:
    table = [list(HEADINGS), *(row.cells() for row in rows)]
    widths = [max(len(cells[column]) for cells in table) for column in range(len(HEADINGS))]
    return [
        "  ".join(
            cell.rjust(width) if heading == "Margin" else cell.ljust(width)
            for cell, width, heading in zip(cells, widths, HEADINGS, strict=True)
        ).rstrip()
        for cells in table
    ]


def _measured(verdict: Data) -> str:
    actual, limit = verdict.get("actual"), verdict.get("limit")
    digits = 4
    # 4999.96 must not print as 5,000 beside a failed floor of 5000.
    if is_number(actual) and is_number(limit):
        while actual != limit and digits < 17 and number(actual, digits) == number(limit, digits):
            digits += 1
    return quantity(actual, verdict.get("unit"), digits)


def _margin(share: object) -> str:
    if not is_number(share):
        return "-"
    return f"{'-' if share < 0 else '+'}{number(abs(share) * 100, 2 if abs(share) < 0.1 else 3)}%"
