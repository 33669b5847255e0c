"""A report as a flat list of test cases, for the formats that CI systems read."""

from __future__ import annotations

from typing import NamedTuple

from .rows import status_of
from .summary import check_lines
from .text import Data, clean, one_line


class Case(NamedTuple):
    suite: str
    name: str
    # passed, failed, error, warning, or a word for something that was not judged, such as skipped.
    status: str
    message: str = ""
    output: str = ""
    seconds: float = 0


def cases(report: Data) -> list[Case]:
    found = [Case("run", f"problem {n}", "error", text) for n, text in enumerate(report.get("problems") or [], 1)]
    for verdict in report.get("readiness") or []:
        found.append(Case("readiness", verdict["name"], status_of(verdict), verdict.get("reason") or ""))
    for check in report["checks"]:
        seconds = sum(stage["seconds"] for stage in check.get("stages") or [])
        output = "\n".join(check_lines(check))
        found.append(Case("performance", check["name"], check["status"], check.get("reason") or "", output, seconds))
        for node in (check.get("fleet") or {}).get("nodes") or []:
            found.append(Case(f"{check['name']} nodes", node["name"], node["status"], node.get("reason") or ""))
    if not report["checks"]:
        found.append(Case("performance", "performance", "skipped", "no performance was measured"))
    found += [Case(phase, phase, "not run", "not implemented") for phase in report.get("phases_not_run") or []]
    if report.get("leftovers"):
        found.append(Case("run", "clean-up", "warning", "left in the cluster: " + "\n".join(report["leftovers"])))
    # Whatever made the run fail, the file must not be all green.
    if report["status"] in ("failed", "error") and not any(case.status in ("failed", "error") for case in found):
        found.insert(0, Case("run", "verdict", report["status"], report.get("reason") or ""))
    return [
        case._replace(suite=one_line(case.suite), name=one_line(case.name), message=clean(case.message))
        for case in found
    ]
