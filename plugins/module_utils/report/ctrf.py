"""The report in the Common Test Report Format."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from typing import Any

from .cases import Case, cases
from .remarks import recipe_name, target
from .text import Data

# CTRF has no status for an error, and tools do not count its `other` as a failure.
_STATUS = {"passed": "passed", "failed": "failed", "error": "failed", "warning": "other"}


def ctrf(report: Data) -> dict[str, Any]:
    tests = [_test(case) for case in cases(report)]
    counts = Counter(test["status"] for test in tests)
    return {
        "reportFormat": "CTRF",
        "specVersion": "0.0.0",
        "timestamp": report["finished"],
        "generatedBy": "perfgate.gpu",
        "results": {
            "tool": {"name": "perfgate.gpu", "version": report["version"]},
            "summary": {
                "tests": len(tests),
                **{status: counts[status] for status in ("passed", "failed", "skipped", "pending", "other")},
                "start": _epoch_ms(report["started"]),
                "stop": _epoch_ms(report["finished"]),
            },
            "tests": tests,
            "environment": {"reportName": recipe_name(report), "testEnvironment": target(report)},
            "extra": {
                "runId": report["run_id"],
                "status": report["status"],
                "metrics": {check["name"]: check.get("metrics") or {} for check in report["checks"]},
            },
        },
    }


def _test(case: Case) -> dict[str, Any]:
    return {
        "name": case.name,
        "suite": [case.suite],
        "status": _STATUS.get(case.status, "skipped"),
        "rawStatus": case.status,
        "duration": round(case.seconds * 1000),
        **({"message": case.message} if case.message else {}),
        **({"stdout": case.output.splitlines()} if case.output else {}),
    }


def _epoch_ms(moment: str) -> int:
    return round(datetime.fromisoformat(moment).timestamp() * 1000)
