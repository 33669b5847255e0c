"""One start of an nccl-tests program, and what follows from its output."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from .nccl_table import Row, Table

_ALL_REDUCE = re.compile(r"all_?reduce")
_OTHER_COLLECTIVE = re.compile(r"gather|scatter|broadcast|all_?to_?all|sendrecv|hypercube|reduce|bisection")
# Bandwidths are printed with two decimals.
_PRINT_ERROR = 0.011
# The rounding error that old nccl-tests allows for each rank, doubled because the column shows one digit.
_ROUNDING_PER_RANK = {"half": 2e-2, "bfloat16": 2e-2}
_USUAL_ROUNDING_PER_RANK = 2e-5
_RANKS_IF_UNKNOWN = 1024
_MOST_GPUS_IN_A_HOST = 8


@dataclass
class Run:
    program: str = ""
    max_bytes: int | None = None
    validation: bool | None = None
    # From the device list, which an excerpt may hold only in part.
    ranks_listed: int = 0
    list_trails_off: bool = False
    ranks_by_host: Counter[str] = field(default_factory=Counter)
    groups: set[str] = field(default_factory=set)
    table: Table | None = None
    out_of_bounds: int = 0
    finished: bool = False
    avg_busbw: float | None = None
    # From NCCL's debug lines.
    networks: set[str] = field(default_factory=set)
    hosts_naming_a_network: set[str] = field(default_factory=set)
    providers: set[str] = field(default_factory=set)
    smallest_clique: int | None = None
    largest_clique: int = 0
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def rows(self) -> list[Row]:
        return self.table.rows if self.table else []

    @property
    def ranks(self) -> int | None:
        return self.ranks_listed if self.ranks_listed and not self.list_trails_off else None

    @property
    def hosts(self) -> int | None:
        """How many hosts took part; None unless every rank is listed."""
        return len(self.ranks_by_host) if sum(self.ranks_by_host.values()) == self.ranks else None

    @property
    def spans_hosts(self) -> bool | None:
        """Whether more than one host took part; None if the log cannot tell."""
        if len(self.ranks_by_host) > 1:
            return True
        if self.hosts == 1:
            return False
        if len(self.hosts_naming_a_network) > 1 or self.ranks_listed > _MOST_GPUS_IN_A_HOST:
            return True
        return True if self._more_ranks_than(_MOST_GPUS_IN_A_HOST) else None

    @property
    def is_all_reduce(self) -> bool:
        if not self.rows:
            return False
        if _ALL_REDUCE.search(self.program):
            return True
        return not _OTHER_COLLECTIVE.search(self.program) and self._looks_like_all_reduce()

    @property
    def checked(self) -> bool:
        return self.validation is not False and all(row.out_of_place.fault is not None for row in self.rows)

    @property
    def has_wrong_values(self) -> bool:
        return self.out_of_bounds > 0 or any(self.wrong_in(row) for row in self.rows)

    def wrong_in(self, row: Row) -> int:
        """Wrong elements in a row. Old layouts do not count them, so each half that is too far off counts as one."""
        faults = [half.fault for half in (row.out_of_place, row.in_place) if half.fault is not None]
        if self.table and self.table.counts_wrong_elements:
            return sum(math.ceil(fault) if math.isfinite(fault) else 1 for fault in faults)
        allowed = _ROUNDING_PER_RANK.get(row.data_type, _USUAL_ROUNDING_PER_RANK) * (self.ranks or _RANKS_IF_UNKNOWN)
        return sum(not fault <= allowed for fault in faults)

    def _looks_like_all_reduce(self) -> bool:
        """Old versions do not name the collective, and reduce-scatter and send-receive print the same columns."""
        if any(row.operation in (None, "none") or row.root not in (None, -1) for row in self.rows):
            return False
        if all(row.out_of_place.fault is not None and row.in_place.fault is None for row in self.rows):
            return False  # send-receive cannot be checked in place
        if self._more_ranks_than(2) or not any(busbw for _, busbw in self._bandwidths()):
            return True
        # With two ranks the two bandwidths are equal, whereas reduce-scatter's bus bandwidth is always the lower.
        pair = (self.ranks or 2) <= 2 * max(len(self.groups), 1)
        return pair and any(busbw >= algbw - _PRINT_ERROR > 4 * _PRINT_ERROR for algbw, busbw in self._bandwidths())

    def _more_ranks_than(self, ranks: int) -> bool:
        """All-reduce's bus bandwidth is 2(n-1)/n times its algorithm bandwidth; no other collective's is above it."""
        factor = 2 * (ranks - 1) / ranks
        return any(busbw - _PRINT_ERROR > (algbw + _PRINT_ERROR) * factor for algbw, busbw in self._bandwidths())

    def _bandwidths(self) -> Iterator[tuple[float, float]]:
        return ((row.out_of_place.algbw or 0.0, row.out_of_place.busbw or 0.0) for row in self.rows)
