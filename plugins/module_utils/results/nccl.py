"""Reads the output of nccl-tests as a stream, whatever a launcher put in front of each line."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..errors import GateError
from .log_lines import line_batches, shorten
from .nccl_run import Run
from .nccl_table import Table, finite

# The NCCL INFO lines that a filter must keep, as a POSIX ERE. The last branch is a piece of a table row that a debug
# line interrupted: dropping it would break the row.
EVIDENCE_PATTERN = (
    "NCCL INFO (Using network|MNNVL [0-9]|NET/OFI Selected [Pp]rovider|NCCL version|NCCL_[A-Z0-9_]+ set by env)"
    "|[0-9a-z]  +[-0-9N].* NCCL INFO "
)

MAX_RUNS = 1_000
MAX_ROWS = 50_000
MAX_RANK_LINES = 200_000
_MAX_NAMES = 64
_MAX_FAILURES = 3
_QUOTED_CHARS = 240

_DEBUG_MARK = " NCCL INFO "
_EVIDENCE_STARTS = ("Using ", "MNNVL ", "NET/OFI Selected ", "NCCL")
_NETWORK = re.compile(r"Using (?:internal )?[Nn]etwork (\w[\w ./-]{0,60})")
_PROVIDER = re.compile(r"NET/OFI Selected [Pp]rovider is (\w{1,60})")
_CLIQUE = re.compile(r"MNNVL [1-9] cliqueId \w+ cliqueSize (\d{1,9})")
_SETTING = re.compile(r"(NCCL_\w{1,60}) set by environment to (.{1,200})")
_DEBUG_HOST = re.compile(r"(?<![\w.-])([\w.-]{1,255}):\d+:\d+ \[\d+\]$")
_VERSION = re.compile(r"NCCL version (\d[\w.+-]{0,40})")

_PROGRAM = re.compile(r"#\s*Collective test starting:\s*(\S+)")
_PARAMETERS = re.compile(r"nThread\s+\d+\s+nGpus\s+\d+\s+minBytes\s+\d+\s+maxBytes\s+(\d{1,19})")
_VALIDATION = re.compile(r"validation:\s*(\d)")
_LIBRARY = re.compile(r"nccl-library=(\d)(\d\d)(\d\d)\b")
_RANK = re.compile(r"#\s+Rank\s+(\d{1,9})(?:\s+Group\s+(\d+))?(?:\s+Pid\s+\d+)?\s+on\s+(\S{1,255})\s+device")
_ELLIPSIS = re.compile(r"^[#\s]*[\[(]?(?:\.{3,}|…)[\])]?\s*$")
_OUT_OF_BOUNDS = re.compile(r"Out of bounds values\s*:\s*(\d{1,19})")
_AVERAGE = re.compile(r"Avg bus bandwidth\s*:\s*(\S+)")
# From nccl-tests itself, then from the shell, Open MPI, MPICH and Slurm.
_FAILURE = re.compile(
    r"Test (?:\w+ )?failure|Test timeout|(?:NCCL|Cuda) failure \S+:\d"
    r"|Segmentation fault|\(core dumped\)|Process received signal|exited on signal|exited with non-zero status"
    r"|MPI_ABORT was invoked|RTE has lost communication|BAD TERMINATION"
    r"|srun: error: .{0,200}tasks? [\d,-]+: |\*\*\* (?:JOB|STEP) .{0,200}CANCELLED"
)


@dataclass
class NcclLog:
    runs: list[Run] = field(default_factory=list)
    # The first lines that report a crash. The exit that follows a finished run with wrong values is not one.
    failures: list[str] = field(default_factory=list)
    first_warning: str = ""
    nccl_version: str | None = None


def read_log(source: Iterable[bytes]) -> NcclLog:
    """Reads a binary file or a sequence of lines. Raises GateError past the limits on runs, rows and ranks."""
    reader = _Reader()
    for lines in line_batches(source):
        for line in lines:
            # Nearly every line of a large log is debug output that says nothing of use, so this path stays cheap.
            before, mark, message = line.partition(_DEBUG_MARK)
            if not mark:
                if line:
                    reader.output(shorten(line))
                continue
            if "  " in before.lstrip():
                reader.output(shorten(before))
            if message.startswith(_EVIDENCE_STARTS):
                reader.evidence(shorten(before), shorten(message))
            elif "via NET/Socket" in message:
                reader.run.networks.add("Socket")
            # A launcher can cut a debug line short and carry on with another rank's output.
            if " sum " in message or "# " in message or ": Test " in message:
                reader.output(shorten(message))
    return reader.log


class _Reader:
    def __init__(self) -> None:
        self.log = NcclLog()
        # Debug lines can come before the first banner, so a run is at hand before it joins the log.
        self.run = Run()
        self._rows = 0
        self._rank_lines = 0

    def output(self, line: str) -> None:
        """Takes text that the test or its launcher printed."""
        if "NCCL " in line and self._library_message(line):
            return
        if _FAILURE.search(line):
            self._failure(line)
        elif ("#" in line or "nThread" in line) and self._heading(line):
            return
        elif self.run.table and not self.run.finished:
            self._table_line(self.run.table, line)
        elif not self.run.table and _ELLIPSIS.search(line):
            self.run.list_trails_off = True

    def evidence(self, origin: str, message: str) -> None:
        run = self.run
        if found := _NETWORK.match(message):
            _add_bounded(run.networks, found[1].strip(), _MAX_NAMES)
            if host := _DEBUG_HOST.search(origin):
                _add_bounded(run.hosts_naming_a_network, host[1], max(len(run.ranks_by_host), _MAX_NAMES))
        elif found := _PROVIDER.match(message):
            _add_bounded(run.providers, found[1], _MAX_NAMES)
        elif found := _CLIQUE.match(message):
            size = int(found[1])
            run.smallest_clique = min(size, run.smallest_clique or size)
            run.largest_clique = max(size, run.largest_clique)
        elif (found := _SETTING.match(message)) and len(run.settings) < _MAX_NAMES:
            run.settings[found[1]] = found[2].rstrip(". ")
        elif found := _VERSION.match(message):
            self.log.nccl_version = found[1]

    def _library_message(self, line: str) -> bool:
        if found := _VERSION.search(line):
            self.log.nccl_version = found[1]
        _, mark, warning = line.partition("NCCL WARN ")
        if mark:
            self.log.first_warning = self.log.first_warning or warning.strip()[:_QUOTED_CHARS]
            self.evidence("", warning)
        return bool(mark)

    def _failure(self, line: str) -> None:
        if len(self.log.failures) < _MAX_FAILURES and not (self.run.finished and self.run.out_of_bounds):
            self.log.failures.append(" ".join(line.split())[-_QUOTED_CHARS:])

    def _heading(self, line: str) -> bool:
        """Each heading comes once a run and in this order, so one that is out of turn starts the next run."""
        run = self.run
        past_banner = bool(run.table or run.ranks_listed or run.max_bytes is not None)
        if found := _LIBRARY.search(line):
            self.log.nccl_version = ".".join(str(int(part)) for part in found.groups())
        elif found := _PROGRAM.search(line):
            self._enter(new=past_banner or bool(run.program)).program = found[1][-_QUOTED_CHARS:].split("/")[-1]
        elif found := _PARAMETERS.search(line):
            run = self._enter(new=past_banner)
            validation = _VALIDATION.search(line)
            run.max_bytes, run.validation = int(found[1]), validation[1] != "0" if validation else None
        elif found := _RANK.search(line):
            self._rank(int(found[1]), found[2], found[3])
        elif table := Table.from_header(line):
            self._enter(new=run.table is not None).table = table
        else:
            return False
        return True

    def _rank(self, rank: int, group: str | None, host: str) -> None:
        self._rank_lines += 1
        _refuse_past(self._rank_lines, MAX_RANK_LINES, "device lines")
        run = self._enter(new=self.run.table is not None or rank < self.run.ranks_listed)
        run.ranks_listed, run.list_trails_off = rank + 1, False
        run.ranks_by_host[host] += 1
        _add_bounded(run.groups, group or "0", _MAX_NAMES)

    def _table_line(self, table: Table, line: str) -> None:
        if "Out of bounds" in line and (found := _OUT_OF_BOUNDS.search(line)):
            self.run.out_of_bounds = int(found[1])
        elif "Avg bus" in line and (found := _AVERAGE.search(line)):
            self.run.avg_busbw, self.run.finished = finite(found[1]), True
        else:
            rows_before = len(table.rows)
            table.feed(line)
            self._rows += len(table.rows) - rows_before
            _refuse_past(self._rows, MAX_ROWS, "table rows")

    def _enter(self, new: bool) -> Run:
        if new:
            self.run = Run()
        if new or not self.log.runs:
            self.log.runs.append(self.run)
            _refuse_past(len(self.log.runs), MAX_RUNS, "runs")
        return self.run


def _add_bounded(names: set[str], name: str, most: int) -> None:
    if len(names) < most:
        names.add(name)


def _refuse_past(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise GateError(f"the log holds more than {limit:,} {what}, which is the limit")
