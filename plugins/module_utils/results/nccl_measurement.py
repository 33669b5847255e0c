"""Turns an nccl-tests log into the measurement of an all-reduce check."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..measurement import Measurement
from .nccl import NcclLog
from .nccl_run import Run
from .nccl_table import Row
from .nccl_transport import judge_transport


def measure(
    log: NcclLog,
    check: str,
    *,
    ranks: int | None = None,
    hosts: int | None = None,
    own_run: bool = False,
    rdma: bool = True,
) -> Measurement:
    """The out-of-place bus bandwidth at the largest size; of several sweeps or runs, the lowest.

    `ranks` and `hosts` are the plan, which the log must confirm. `own_run` demands checked values and a proven
    transport. `rdma=False` lets the plain check use sockets.
    """
    result = Measurement(errors=_crashes(log), violations=_wrong_values(log), details={"tool": "nccl-tests"})
    runs = [run for run in log.runs if run.is_all_reduce]
    if not runs:
        result.errors.append(_no_table(log))
        return result

    proofs = [judge_transport(run, check, result, own_run=own_run, rdma=rdma) for run in runs]
    for run in runs:
        result.errors += _against_plan(run, ranks, hosts)
    if not all(run.checked for run in runs):
        unchecked = "The values are unchecked: the test ran with checking off, so a wrong result would not show."
        (result.errors if own_run else result.notes).append(unchecked)

    run, row = min(((run, row) for run in runs for row in run.rows), key=lambda pair: _largest_then_slowest(pair[1]))
    busbw = row.out_of_place.busbw
    if busbw is None or row.size == 0:
        result.errors.append(f"The largest row ({row.size} bytes) has no usable bus bandwidth.")
    elif run.finished:
        result.metrics[check] = busbw
    result.details.update(_details(log, runs, run, row, proven=all(proofs)))
    result.notes += _remarks(runs, run, row)
    for messages in (result.errors, result.violations, result.notes):
        messages[:] = dict.fromkeys(messages)  # repeated runs repeat their findings
    return result


def misfits(details: Mapping[str, Any], stated: Mapping[str, Any]) -> list[str]:
    """Why a valid log cannot stand for an inter-node gate. `stated` may hold `nodes`."""
    if "load" not in details:
        return []
    found = []
    hosts, nodes = details["load"].get("hosts"), stated.get("nodes")
    if details["spans_hosts"] is False:
        found.append(f"The log is from one host ({details['hosts'][0]}), but the check measures between nodes.")
    elif details["spans_hosts"] is None:
        found.append("The log does not show that more than one host took part. Keep its '#  Rank' lines.")
    elif nodes is not None and hosts != nodes:
        actual = "does not list every rank's host" if hosts is None else f"is from {hosts} hosts"
        found.append(f"The recipe states {nodes} nodes, but the log {actual}.")
    if details["groups"] > 1:
        found.append("The ranks were split into groups (NCCL_TESTS_SPLIT), so this is not one all-reduce across them.")
    if not details["runs_alike"]:
        found.append("The log's all-reduce runs differ in ranks, hosts or largest size. Save each in its own file.")
    return found


def _largest_then_slowest(row: Row) -> tuple[int, float]:
    return -row.size, row.out_of_place.busbw or 0.0


def _crashes(log: NcclLog) -> list[str]:
    errors = []
    if log.failures:
        errors.append("The log reports a failure: " + " | ".join(log.failures))
    if unfinished := [run for run in log.runs if not run.finished]:
        run = unfinished[0]
        place = f"after the row for {run.rows[-1].size} bytes" if run.rows else "before its first row"
        errors.append(f"{run.program or 'The test'} stopped {place}: its 'Avg bus bandwidth' footer is missing.")
    if broken := sum(run.table.broken_rows for run in log.runs if run.table and run.finished):
        errors.append(f"{broken} of the table's rows cannot be read: they are cut short or mixed with other output.")
    if errors and log.first_warning:
        errors[0] += f" NCCL's first warning: {log.first_warning}"
    return errors


def _no_table(log: NcclLog) -> str:
    others = dict.fromkeys(run.program or "another collective" for run in log.runs if run.rows)
    return "The log has no all-reduce table" + (f", only results of {', '.join(others)}." if others else ".")


def _wrong_values(log: NcclLog) -> list[str]:
    faulty = [run for run in log.runs if run.has_wrong_values]
    if not faulty:
        return []
    sizes = sorted({row.size for run in faulty for row in run.rows if run.wrong_in(row)})
    where = "according to the footer"
    if sizes:
        where = f"at {sizes[0]} bytes" if len(sizes) == 1 else f"at {len(sizes)} sizes from {sizes[0]} bytes up"
    return [f"NCCL returned wrong values ({sum(map(_wrong_count, faulty))} {where}): data was corrupted."]


def _wrong_count(run: Run) -> int:
    # The footer counts failed tests, not elements, so it is only the fall-back.
    return sum(map(run.wrong_in, run.rows)) or run.out_of_bounds


def _against_plan(run: Run, ranks: int | None, hosts: int | None) -> list[str]:
    errors = []
    if run.ranks == 1 or (run.ranks is None and not any(row.out_of_place.busbw for row in run.rows)):
        errors.append("The test ran with one rank, which has no bus bandwidth. Is all_reduce_perf built with MPI?")
    for what, planned, actual in (("ranks", ranks, run.ranks), ("hosts", hosts, run.hosts)):
        if planned is not None and actual != planned:
            errors.append(f"{planned} {what} were planned, but the log shows {actual or 'no complete device list'}.")
    return errors


def _remarks(runs: list[Run], run: Run, row: Row) -> list[str]:
    notes = []
    repeats = sum(other.size == row.size for each in runs for other in each.rows)
    if repeats > 1:
        notes.append(f"The largest size was measured {repeats} times; the lowest bandwidth is judged.")
    if run.finished and run.max_bytes and row.size < run.max_bytes:
        notes.append(f"Judged at {row.size} bytes: the sweep ended short of the {run.max_bytes} bytes asked for.")
    if run.hosts is None and run.spans_hosts:
        notes.append("The device list is missing or partial, so the number of hosts is unconfirmed.")
    return notes


def _details(log: NcclLog, runs: list[Run], run: Run, row: Row, proven: bool) -> dict[str, Any]:
    checked = all(each.checked for each in runs)
    wrong = sum(map(_wrong_count, runs))
    load = {"ranks": run.ranks, "hosts": run.hosts, "size_bytes": row.size}
    shapes = {(each.ranks, each.hosts, max(other.size for other in each.rows)) for each in runs}
    return {
        "load": {name: value for name, value in load.items() if value is not None},
        "hosts": list(run.ranks_by_host),
        "spans_hosts": run.spans_hosts,
        "groups": max(1, *(len(each.groups) for each in runs)),
        "runs": len(runs),
        "runs_alike": len(shapes) == 1,
        "curve": _curve(run),
        "avg_busbw": run.avg_busbw,
        "checked": checked,
        "wrong": wrong if checked or wrong else None,
        "transport": {"networks": sorted(run.networks), "clique_size": run.smallest_clique, "proven": proven},
        "settings": run.settings,
        "nccl_version": log.nccl_version,
    }


def _curve(run: Run) -> list[dict[str, Any]]:
    """One point a size, smallest first: the slowest of its rows, with the wrong values of all."""
    points: dict[int, dict[str, Any]] = {}
    for row in sorted(run.rows, key=_largest_then_slowest):
        point = points.setdefault(
            row.size,
            {
                "size_bytes": row.size,
                "time_us": row.out_of_place.time_us,
                "algbw": row.out_of_place.algbw,
                "busbw": row.out_of_place.busbw,
                "busbw_in_place": row.in_place.busbw,
                "wrong": None,
            },
        )
        if run.validation is not False and row.out_of_place.fault is not None:
            point["wrong"] = (point["wrong"] or 0) + run.wrong_in(row)
    return list(reversed(points.values()))
