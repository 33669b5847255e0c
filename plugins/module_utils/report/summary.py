"""The verdict as text for a terminal or a job's log."""

from __future__ import annotations

from collections.abc import Iterable

from .remarks import Remark, check_remarks, headline, run_remarks, target, workload
from .rows import PROVISIONAL, aligned, limits_of, worst_first
from .text import Data, duration, excerpt, one_line

MOST_ROWS = 20
MOST_REASON_LINES = 30
MOST_LEFTOVERS = 10


def summary(report: Data) -> str:
    checks = report["checks"]
    lines = [
        headline(report),
        one_line(f"run {report['run_id']}, {target(report)}, {duration(report.get('duration_s') or 0)}"),
    ]
    causes = [*checks, *(report.get("readiness") or [])]
    # The reason is a digest of what is printed below, where there is any such thing.
    if not report.get("problems") and all(cause["status"] not in ("failed", "error") for cause in causes):
        lines += excerpt(report.get("reason") or "", MOST_REASON_LINES)
    for check in checks:
        lines += ["", *check_lines(check)]
    remarks = _remark_lines(run_remarks(report))
    if any(row.provisional for check in checks for _, row in limits_of(check)):
        remarks.insert(0, f"* {PROVISIONAL}")
    if remarks:
        lines += ["", *remarks]
    if leftovers := report.get("leftovers"):
        lines += ["", "LEFT IN THE CLUSTER (not part of the verdict; the playbook perfgate.gpu.cleanup removes it):"]
        lines += [f"  {line}" for line in excerpt("\n".join(leftovers), MOST_LEFTOVERS)]
    return "\n".join(lines)


def check_lines(check: Data) -> list[str]:
    ran = workload(check)
    body = excerpt(check.get("reason") or "", MOST_REASON_LINES)
    if rows := [row for _, row in limits_of(check)]:
        body += aligned(worst_first(rows, MOST_ROWS))
        if len(rows) > MOST_ROWS:
            body.append(f"[{len(rows) - MOST_ROWS} more limits in report.json]")
    body += _remark_lines(check_remarks(check))
    title = one_line(f"{check['name']}: {check['status']}" + (f" ({ran})" if ran else ""))
    return [title, *(f"  {line}".rstrip() for line in body)]


def _remark_lines(remarks: Iterable[Remark]) -> list[str]:
    lines = []
    for remark in remarks:
        first, *rest = excerpt(f"{remark.label}: {remark.text}", MOST_REASON_LINES)
        lines += [first, *(f"  {line}" for line in rest)]
    return lines
