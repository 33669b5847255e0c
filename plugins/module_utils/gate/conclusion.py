"""Writes a run's reports as it goes, and gives its verdict at the end."""

from __future__ import annotations

import time
from dataclasses import asdict, fields
from pathlib import Path

from ..checks.request import Data, Outcome
from ..host import Host
from ..report.artifacts import artifacts
from ..report.stored import REPORT_FILE
from ..report.summary import summary
from ..report.write import write_reports
from ..verdict.judge import blocks
from .judging import build_report
from .state import Run

VERSION = "0.1.0"


def publish(run: Run, finished: bool = False) -> Data:
    report = build_report(run, VERSION, time.time(), finished)
    write_reports(report, Path(run.report_dir))
    return report


def record(run: Run) -> None:
    run.save()
    publish(run)


def record_outcome(step: Data, result: Data) -> None:
    """Takes perf_check's result."""
    run = Run.load(step["report_dir"], step["run_id"])
    outcome = Outcome(**{item.name: result[item.name] for item in fields(Outcome) if item.name in result})
    if result.get("failed") and not (outcome.errors or outcome.violations):
        outcome.errors = [result.get("msg") or "perf_check failed."]
    if step["check"] in run.outcomes:
        outcome.errors = [f"The role {step['role']} ran perf_check twice; a check has one measurement."]
    run.outcomes[step["check"]] = asdict(outcome)
    record(run)


def conclude(params: Data, host: Host) -> Data:
    if host.check_mode:
        return _conclude_dry_run(Run(**params["run"]), params["failures"], host)
    run = Run.load(**params["run"])
    for step in params["steps"]:
        _note_role_failure(run, step, params["failures"].get(step["check"]))
    report = publish(run, finished=True)
    run.discard()
    path = Path(run.report_dir, REPORT_FILE)
    host.say(f"{summary(report)}\nReports: {run.report_dir}")
    erred = report["problems"] or any(check["errors"] for check in report["checks"])
    return {
        "status": report["status"],
        "passed": report["status"] == "passed" or not (run.enforce or erred),
        "reason": report["reason"],
        "report_path": str(path),
        "artifacts": artifacts(report),
    }


def _note_role_failure(run: Run, step: Data, message: str | None) -> None:
    """A role that failed, or that measured nothing, cannot leave a passing check."""
    outcome = run.outcomes.get(step["check"])
    if outcome is None:
        reason = message or "it ended without running perf_check."
        run.outcomes[step["check"]] = asdict(Outcome(errors=[f"The role {step['role']} measured nothing: {reason}"]))
    elif message and not (outcome["errors"] or outcome["violations"]):
        outcome["errors"].append(f"The role {step['role']} failed after measuring: {message}")


def _conclude_dry_run(run: Run, failures: Data, host: Host) -> Data:
    problems = [
        *run.problems,
        *(verdict["reason"] for verdict in run.readiness if blocks(verdict)),
        *(f"{check}: {error}" for check, outcome in run.outcomes.items() for error in outcome["errors"]),
        *(f"{check}: {message}" for check, message in failures.items()),
    ]
    lines = problems or ["The plan can run."]
    host.say("\n".join(["Check mode: nothing was changed, measured or judged.", *lines]))
    status = "error" if problems else "skipped"
    return {
        "status": status,
        "passed": not problems,
        "reason": "\n".join(problems),
        "report_path": None,
        "artifacts": {"perfgate_status": status, "perfgate_passed": False, "perfgate_measured": False},
    }
