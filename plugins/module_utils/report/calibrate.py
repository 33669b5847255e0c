"""Turns several runs of one recipe into a recipe whose limits follow from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..errors import GateError
from .calibrated_recipe import overlay_text
from .comparable import conditions, differences, flaw
from .remarks import recipe_name
from .spread import Limit, limit_from
from .text import Data, count, is_number, some

LEAST_RUNS = 3
# Each check's speed gets a floor even where the recipe has none, or a slowdown could pass. Others use their own name.
_HEADLINES = {"inference-perf": "inference-throughput"}


def calibrate(reports: Sequence[Data], specs: Data, lookup: Callable[[str], Data | None] = lambda name: None) -> str:
    """`lookup` resolves a name in the catalog. Where it lacks the measured recipe, the result stands alone."""
    distinct = _distinct(reports)
    if not distinct:
        raise GateError("There is no report to calibrate from.")
    if len(names := list(dict.fromkeys(map(recipe_name, distinct)))) > 1:
        raise GateError(f"The reports come from different recipes: {some(names)}.")
    limits: list[Limit] = []
    origin = [f"From the reports of {some([str(report['run_id']) for report in distinct], 20)}, on {_dates(distinct)}."]
    for name in _measured_checks(distinct):
        checks = _usable(distinct, name)
        runs = [(metrics, check["setup"].get("scale") or 1) for check in checks for metrics in _repeats(check)]
        if len(runs) < LEAST_RUNS:
            again = " The same run given twice counts once." if len(distinct) < len(reports) else ""
            raise GateError(f"Calibrating {name} needs at least {LEAST_RUNS} runs, and has {len(runs)}.{again}")
        limits += [_limit(metric, runs, specs[metric]) for metric in _metrics_to_limit(checks[-1], specs)]
        stated = ", ".join(f"{label} {value}" for label, value in conditions(checks[0]).items() if value is not None)
        origin.append(f"{name}, {count(len(runs), 'run')}: {stated}.")
    return overlay_text(distinct[-1], limits, origin, specs, lookup)


def _distinct(reports: Sequence[Data]) -> list[Data]:
    """Oldest first. A report that judged saved results again has an id of its own but no new measurement."""
    kept: list[Data] = []
    for report in sorted({report["run_id"]: report for report in reports}.values(), key=_rejudged):
        if not (_rejudged(report) and any(_figures(report) == _figures(other) for other in kept)):
            kept.append(report)
    return sorted(kept, key=lambda report: report["started"])


def _rejudged(report: Data) -> bool:
    return bool(report["mode"] == "results")


def _figures(report: Data) -> list[object]:
    return [(check["metrics"], check["details"].get("curve")) for check in report["checks"]]


def _dates(reports: Sequence[Data]) -> str:
    return " to ".join(dict.fromkeys(report["started"][:10] for report in (reports[0], reports[-1])))


def _measured_checks(reports: Sequence[Data]) -> list[str]:
    names = [check["name"] for report in reports for check in report["checks"] if check["status"] != "skipped"]
    if not names:
        raise GateError(f"Run {reports[0]['run_id']} measured nothing. {reports[0].get('reason') or ''}".strip())
    return list(dict.fromkeys(names))


def _usable(reports: Sequence[Data], name: str) -> list[Data]:
    checks: list[Data] = []
    for report in reports:
        run = f"run {report['run_id']}"
        check = next((check for check in report["checks"] if check["name"] == name), None)
        if check is None:
            raise GateError(f"Cannot calibrate from {run}: it did not run {name}, as the others did.")
        if reason := flaw(report, check):
            raise GateError(f"Cannot calibrate from {run}: {reason}.")
        if checks and (unlike := differences(checks[0], check, f"run {reports[0]['run_id']}", run)):
            raise GateError(f"Cannot calibrate {name} from unlike runs. They differ in {'; '.join(unlike)}.")
        checks.append(check)
    return checks


def _repeats(check: Data) -> list[Data]:
    return [repeat["metrics"] for repeat in check["details"].get("repeats") or []] or [check["metrics"]]


def _metrics_to_limit(check: Data, specs: Data) -> list[str]:
    """The headline and what the recipe limits. An error rate or a goodput is a policy, not a speed, and is kept."""
    names = [verdict["name"] for verdict in check["constraints"] if verdict.get("source") != "baseline"]
    headline: str = _HEADLINES.get(check["name"]) or check["name"]
    if headline not in specs:
        raise GateError(f"Cannot calibrate '{headline}': this release has no such check.")
    return [name for name in dict.fromkeys([headline, *names]) if name in specs and specs[name].get("unit") != "ratio"]


def _limit(name: str, runs: Sequence[tuple[Data, float]], spec: Data) -> Limit:
    if not all(is_number(metrics.get(name)) for metrics, _ in runs):
        raise GateError(f"Cannot calibrate {name}: not every run measured it.")
    # A whole-node floor is scaled down again when it is judged on a node that is partly in use.
    scales = [scale if spec.get("whole_node") else 1 for _, scale in runs]
    limit = limit_from(name, [metrics[name] / scale for (metrics, _), scale in zip(runs, scales, strict=True)], spec)
    return limit if set(scales) == {1} else limit._replace(origin=f"scaled up to a whole node: {limit.origin}")
