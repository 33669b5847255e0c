"""The verdict as AWX job artifacts, which outlive the job's files."""

from __future__ import annotations

from typing import Any

from .rows import limits_of
from .summary import MOST_REASON_LINES, summary
from .text import Data, excerpt, is_number

_VERDICT_KEYS = ("name", "expected", "effective", "actual", "unit", "status", "severity", "source", "remediation")


def artifacts(report: Data) -> dict[str, Any]:
    checks = report["checks"]
    nodes = [node for check in checks for node in (check.get("fleet") or {}).get("nodes") or []]
    bad_nodes = list(report.get("bad_nodes") or [])
    untested = {node["name"] for node in nodes if node["status"] in ("inconclusive", "not tested")}
    verdicts = [("readiness", verdict) for verdict in report.get("readiness") or []]
    verdicts += [(check["name"], verdict) for check in checks for verdict, _ in limits_of(check)]
    return {
        "perfgate_status": report["status"],
        "perfgate_passed": report["status"] == "passed",
        "perfgate_measured": bool(report.get("measured")),
        "perfgate_reason": _reason(report),
        "perfgate_run_id": report["run_id"],
        "perfgate_recipe": ((report.get("recipe") or {}).get("metadata") or {}).get("name"),
        "perfgate_checks": {check["name"]: {"status": check["status"], "reason": _reason(check)} for check in checks},
        "perfgate_metrics": {
            name: value for check in checks for name, value in (check.get("metrics") or {}).items() if is_number(value)
        },
        "perfgate_violations": [
            {"check": check, **{key: verdict.get(key) for key in _VERDICT_KEYS}}
            for check, verdict in verdicts
            if verdict["status"] in ("failed", "error")
        ],
        "perfgate_bad_nodes": bad_nodes,
        "perfgate_bad_node_reasons": {
            node["name"]: _reason(node, lines=2) for node in nodes if node["status"] == "failed"
        },
        "perfgate_untested_nodes": sorted(untested.difference(bad_nodes)),
        "perfgate_leftovers": list(report.get("leftovers") or []),
        "perfgate_summary": summary(report),
    }


def _reason(entry: Data, lines: int = MOST_REASON_LINES) -> str:
    return "\n".join(excerpt(entry.get("reason") or "", lines))
