"""The rules of a verdict: from a run's outcomes to its report. Pure."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime

from ..checks.request import Data, Outcome
from ..errors import GateError
from ..report import baseline
from ..report.stored import SCHEMA_VERSION
from ..verdict.judge import blocks, judge
from .state import Run

UNFINISHED = "interrupted: the run ended before it reached a verdict"
HEADLINE_ITEMS = 3
_NOT_REPORTED = ("skip_reason", "leftovers", "verdicts", "manifests")


def build_report(run: Run, version: str, now: float, finished: bool) -> Data:
    absent = "Not run: the recipe or the cluster is not ready." if finished else UNFINISHED
    outcomes = {gate["check"]: Outcome(**run.outcomes.get(gate["check"]) or {"errors": [absent]}) for gate in run.gates}
    checks = [_judge_check(run, gate, outcomes[gate["check"]]) for gate in run.gates]
    measured = any(check["status"] in ("passed", "failed") for check in checks)
    problems = list(run.problems)
    if not finished:
        causes = (error for outcome in outcomes.values() for error in outcome.errors if error.startswith("interrupted"))
        problems.append(next(causes, UNFINISHED))
    blocking = [verdict for verdict in run.readiness if blocks(verdict)]
    blocking += [check for check in checks if check["status"] in ("failed", "error")]
    if run.floor_applies and not (measured or blocking or problems):
        problems.append("Nothing was measured, and a recipe for this accelerator and intent must measure something.")
    statuses = ["error"] if problems else [entry["status"] for entry in blocking]
    return {
        "schema_version": SCHEMA_VERSION,
        "status": "failed" if "failed" in statuses else "error" if statuses else "passed",
        "reason": "\n".join([*problems, *map(_headline, blocking or [check for check in checks if check["partial"]])]),
        "run_id": run.run_id,
        "version": version,
        "started": _timestamp(run.started),
        "finished": _timestamp(now),
        "duration_s": round(now - run.started, 2),
        "mode": run.mode,
        "scope": run.variables["scope"],
        "tolerance": run.variables["tolerance"],
        "measured": measured,
        "problems": problems,
        "notes": [],
        "phases_not_run": run.phases_not_run,
        "leftovers": [leftover for outcome in outcomes.values() for leftover in outcome.leftovers],
        "bad_nodes": sorted(
            {
                row["name"]
                for check in checks
                for row in (check["fleet"] or {}).get("nodes", [])
                if row["status"] == "failed"
            }
        ),
        "cluster": run.cluster,
        "baseline": run.baseline and {"path": run.variables["baseline"], "run_id": run.baseline["run_id"]},
        "readiness": run.readiness,
        "checks": checks,
        "recipe": run.recipe,
    }


def _headline(entry: Data) -> str:
    first, *rest = entry["reason"].splitlines() or [""]
    if first.endswith(":"):  # a list follows, of nodes or permissions
        listed = [line.strip() for line in rest if line.startswith("  ")]
        first = f"{first} {'; '.join(listed[:HEADLINE_ITEMS])}{'; ...' if listed[HEADLINE_ITEMS:] else ''}"
    return first if first.startswith(entry["name"]) else f"{entry['name']}: {first}"


def _timestamp(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _judge_check(run: Run, gate: Data, outcome: Outcome) -> Data:
    check = {"name": gate["check"], "status": "error", "reason": "", "source": gate["source"], "constraints": []}
    check |= {key: value for key, value in asdict(outcome).items() if key not in _NOT_REPORTED}
    check |= {"runtime": outcome.runtime or gate["runtime"], "best_concurrency": None}

    def against_limits(metrics: Data, details: Data) -> list[Data]:
        tolerance, scale = run.variables["tolerance"], outcome.setup.get("scale") or 1.0
        return judge(gate["limits"], metrics, run.specs, details=details, tolerance=tolerance, scale=scale)

    if outcome.skip_reason or outcome.errors:
        # Figures from a void measurement are not shown as if they were results.
        status, reason = ("error", "\n".join(outcome.errors)) if outcome.errors else ("skipped", outcome.skip_reason)
        unjudged = [{**verdict, "status": status, "reason": "not measured"} for verdict in against_limits({}, {})]
        return {**check, "status": status, "reason": reason, "metrics": {}, "constraints": unjudged}

    verdicts = outcome.verdicts or against_limits(outcome.metrics, outcome.details)
    check["constraints"] = verdicts
    if gate["group_limits"] and not outcome.fleet:
        check["notes"].append(f"The limit on {gate['check']}-group applies under gate_scope=fleet alone.")
    elif run.mode == "results" and outcome.fleet:
        for group in outcome.fleet["groups"]:
            measured = {f"{gate['check']}-group": group["value"]}
            verdicts += judge(gate["group_limits"], measured, run.specs, tolerance=run.variables["tolerance"])
    _mark_sweep(check, against_limits)
    errors = _compare_with_baseline(run, check)
    broken = [verdict for verdict in check["constraints"] if blocks(verdict)]
    failures = [*outcome.violations, *(verdict["reason"] for verdict in broken if verdict["status"] == "failed")]
    errors += [verdict["reason"] for verdict in broken if verdict["status"] == "error"]
    if not verdicts:
        errors.append("The check has no limit.")
    status = "failed" if failures else "error" if errors else "passed"
    return {**check, "status": status, "reason": "\n".join([*failures, *errors]) or outcome.partial}


def _mark_sweep(check: Data, against_limits: Callable[[Data, Data], list[Data]]) -> None:
    points = check["details"].get("sweep") or []
    for point in points:
        verdicts = against_limits(point["metrics"], check["details"])
        point["meets_limits"] = not (point.get("errors") or any(map(blocks, verdicts)))
    check["best_concurrency"] = max((point["concurrency"] for point in points if point["meets_limits"]), default=None)


def _compare_with_baseline(run: Run, check: Data) -> list[str]:
    if not run.baseline:
        return []
    margin, latency_margin = run.variables["baseline_margin"], run.variables["baseline_latency_margin"]
    try:
        check["constraints"] = check["constraints"] + baseline.compare(
            check,
            run.baseline,
            run.specs,
            baseline.DEFAULT_MARGIN if margin is None else margin,
            baseline.DEFAULT_LATENCY_MARGIN if latency_margin is None else latency_margin,
        )
    except GateError as error:
        return [str(error)]
    return []
