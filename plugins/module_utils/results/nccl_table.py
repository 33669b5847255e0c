"""The result table of nccl-tests, read by its own header."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

_HEADER = re.compile(r"#\s+((?:size\s+count|bytes\s+N)\s+type\s.*\bbusbw\b.*)")
_OPERATION = r"(?:sum|prod|min|max|avg|mulsum|none)"
_TYPE = rf"(?:u?int\d*|char|half|b?float\d*|double|fp?8\w*|[a-z]\w*(?=\s+{_OPERATION}))"
_ROW_START = (
    rf"(?<![\w.])(?P<size>\d{{1,19}})\s+(?P<count>\d{{1,19}})\s+(?P<type>{_TYPE})(?:\s+(?P<operation>{_OPERATION}))?"
)
_ROOT = r"\s+(?P<root>-1|\d+)"
_VALUE = r"(?:N/A|-?nan|-?inf|\d+(?:\.\d+)?(?:e[+-]\d+)?)"
# A debug line can follow the last value with no space, and its host name may start with a digit.
_LAST_VALUE = r"(?:N/A|-?nan|-?inf|\d(?:\.\d+)?e[+-]\d\d|\d+\.\d\d?|0|\d+)"
_VALUES = re.compile(rf"(?<!\s)\s+((?:{_VALUE}\s+)+{_LAST_VALUE})")
_BANDWIDTHS_AND_FAULT = re.compile(r"\d\.\d\d\s+\d+\.\d\d\s+(?:N/A|\d+(?![\d.]))")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\s*$")


class Timing(NamedTuple):
    """Half of a row. None stands for N/A, and for a time or bandwidth that is not finite."""

    time_us: float | None
    algbw: float | None
    busbw: float | None
    # A count of wrong elements, or in old layouts the largest rounding error.
    fault: float | None


class Row(NamedTuple):
    size: int
    data_type: str
    operation: str | None
    root: int | None
    out_of_place: Timing
    in_place: Timing


class Table:
    """Collects rows. nccl-tests prints each in three pieces, and debug output can land between them."""

    def __init__(self, columns: list[str], starts: list[int]) -> None:
        self._half = columns[starts[0] : starts[1]]
        self._row_start = re.compile(_ROW_START + (_ROOT if "root" in columns else ""))
        self._us_per_time_unit = 1000.0 if columns[0] == "bytes" else 1.0
        self._open_row: re.Match[str] | None = None
        self._values: list[str] = []
        self._rows_begun = 0
        self.counts_wrong_elements = "#wrong" in self._half
        self.rows: list[Row] = []

    @classmethod
    def from_header(cls, line: str) -> Table | None:
        header = _HEADER.search(line)
        columns = header[1].split() if header else []
        starts = [index for index, name in enumerate(columns) if name in ("time", "cputime")]
        return cls(columns, starts) if len(starts) == 2 else None

    @property
    def broken_rows(self) -> int:
        return self._rows_begun - len(self.rows)

    def feed(self, text: str) -> None:
        start = self._row_start.search(text)
        if start and int(start["size"]) >= int(start["count"]):
            self._rows_begun += 1
            self._open_row, self._values = start, []
            self._extend(start, _values(_VALUES.match(text, start.end()))[: 2 * len(self._half)])
        elif self._open_row:
            self._extend(self._open_row, _values(_VALUES.search(" " + _TIMESTAMP.sub("", text))))
        elif _BANDWIDTHS_AND_FAULT.search(text):
            self._rows_begun += 1  # its start was garbled, and it may have been the largest row

    def _extend(self, start: re.Match[str], values: list[str]) -> None:
        width = len(self._half)
        # Anything but whole halves would shift numbers into the wrong columns.
        if len(values) % width or len(self._values) + len(values) > 2 * width:
            return
        self._values += values
        if len(self._values) == 2 * width:
            root = start.groupdict().get("root")
            self.rows.append(
                Row(
                    size=int(start["size"]),
                    data_type=start["type"],
                    operation=start["operation"],
                    root=None if root is None else int(root),
                    out_of_place=self._timing(self._values[:width]),
                    in_place=self._timing(self._values[width:]),
                )
            )
            self._open_row = None

    def _timing(self, values: list[str]) -> Timing:
        cells = dict(zip(self._half, values))
        time = finite(values[0])
        fault = next((cells[name] for name in ("#wrong", "error", "res") if name in cells), "N/A")
        return Timing(
            time_us=None if time is None else time * self._us_per_time_unit,
            algbw=finite(cells.get("algbw", "N/A")),
            busbw=finite(cells.get("busbw", "N/A")),
            fault=None if fault == "N/A" else float(fault),
        )


def finite(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _values(found: re.Match[str] | None) -> list[str]:
    return found[1].split() if found else []
