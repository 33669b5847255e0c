"""What a reader must know beyond the table of limits. Every format prints these same sentences."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .rows import limits_of, status_of
from .text import Data, byte_size, count, is_number, number, one_line, percent, quantity, some

NODE_STATUSES = ("failed", "inconclusive", "not tested", "passed")
# A provisional floor that is cleared this many times over catches nothing.
SLACK_FLOOR_RATIO = 3
MOST_OF_A_KIND = 8


class Remark(NamedTuple):
    label: str
    text: str
    # bad, warn or info
    tone: str = "info"


def recipe_name(report: Data) -> str:
    return one_line(((report.get("recipe") or {}).get("metadata") or {}).get("name") or "unresolved recipe")


def target(report: Data) -> str:
    cluster = report.get("cluster")
    if not cluster:
        return {"endpoint": "running endpoint", "results": "saved results"}.get(report["mode"], "no cluster reached")
    facts = [cluster.get("server"), cluster.get("version") and f"Kubernetes {cluster['version']}"]
    return one_line(f"cluster {cluster.get('context') or ''} ({', '.join(filter(None, facts))})")


def workload(check: Data) -> str:
    """What was run, such as 'nim, Qwen/Qwen3-0.6B, concurrency 128, 128 tokens in and 128 out'."""
    load = (check.get("details") or {}).get("load") or {}
    parts = [check.get("runtime"), (check.get("setup") or {}).get("fabric"), load.get("model")]
    if load.get("concurrency"):
        parts.append(f"concurrency {load['concurrency']}")
    if load.get("input_tokens") and load.get("output_tokens"):
        parts.append(f"{load['input_tokens']} tokens in and {load['output_tokens']} out")
    if load.get("ranks"):
        parts.append(count(load["ranks"], "rank"))
    if load.get("size_bytes"):
        parts.append(f"{byte_size(load['size_bytes'])} messages")
    return one_line(", ".join(filter(None, parts)))


def node_counts(fleet: Data) -> dict[str, int]:
    counts = Counter(node["status"] for node in fleet["nodes"])
    return {status: counts[status] for status in NODE_STATUSES if counts[status]}


def caveat(report: Data) -> str:
    """What keeps a pass from being a plain one; it follows the status in every headline."""
    checks = report["checks"]
    if report["status"] != "passed":
        return ""
    if not report.get("measured"):
        return " (no performance was measured)"
    if any(node_counts(check["fleet"]).keys() != {"passed"} for check in checks if check.get("fleet")):
        return " (the fleet was only partly tested)"
    skipped = sum(check["status"] == "skipped" for check in checks)
    return f" ({count(skipped, 'check')} skipped)" if skipped else ""


def headline(report: Data) -> str:
    return f"{report['status'].upper()}{caveat(report)}: {recipe_name(report)}"


def run_remarks(report: Data, said: str = "") -> list[Remark]:
    """Leaves out the problems that are in `said`, and the leftovers, which each format sets apart from the verdict."""
    remarks = _capped(Remark("Error", text, "bad") for text in report.get("problems") or [] if text not in said)
    if not report.get("measured") and not caveat(report):
        remarks.append(Remark("Not measured", "no performance was measured", "warn"))
    if report.get("bad_nodes"):
        remarks.append(Remark("Bad nodes", some(report["bad_nodes"], 20), "bad"))
    remarks += _readiness(report.get("readiness") or [])
    if report.get("phases_not_run"):
        phases = ", ".join(report["phases_not_run"])
        remarks.append(Remark("Not run", f"{phases} (declared in the recipe, not implemented here)", "warn"))
    if report.get("tolerance"):
        remarks.append(Remark("Tolerance", f"measured limits are relaxed by {percent(report['tolerance'])}", "warn"))
    if baseline := report.get("baseline"):
        remarks.append(Remark("Baseline", f"run {baseline['run_id']}, from {baseline['path']}"))
    return remarks + _capped(Remark("Note", text) for text in report.get("notes") or [])


def check_remarks(check: Data) -> list[Remark]:
    reason = check.get("reason") or ""
    requests = (check.get("details") or {}).get("requests") or {}
    verdicts = [verdict for verdict, _ in limits_of(check)]
    remarks = [
        *_capped(Remark("Violation", text, "bad") for text in check.get("violations") or [] if text not in reason),
        *_capped(
            Remark("Failed requests", f"{error['count']:,} x {error['message']}", "bad")
            for error in requests.get("errors") or []
            if error["message"] not in reason
        ),
        *_capped(remark for verdict in verdicts for remark in _advice(verdict)),
        *_calibration_hint(verdicts),
        *_coverage(check),
    ]
    if check.get("best_concurrency"):
        remarks.append(Remark("Sweep", f"the highest concurrency that met the limits is {check['best_concurrency']}"))
    if check.get("evidence") and check["status"] in ("failed", "error"):
        remarks.append(Remark("Evidence", f"{check['evidence']}, in the report folder"))
    return remarks + _capped(Remark("Note", text) for text in check.get("notes") or [] if text not in reason)


def _capped(remarks: Iterable[Remark]) -> list[Remark]:
    distinct = list(dict.fromkeys(remarks))
    if len(distinct) <= MOST_OF_A_KIND + 1:
        return distinct
    more = distinct[MOST_OF_A_KIND]._replace(text=f"{len(distinct) - MOST_OF_A_KIND:,} more in report.json")
    return [*distinct[:MOST_OF_A_KIND], more]


def _readiness(verdicts: list[Data]) -> Iterator[Remark]:
    for verdict in verdicts:
        if verdict["status"] in ("failed", "error"):
            reason = verdict.get("reason") or f"{verdict.get('actual')} is not {verdict.get('expected')}"
            text = reason if verdict["name"] in reason else f"{verdict['name']}: {reason}"
            nodes = verdict.get("nodes") or []
            if nodes and nodes[0] not in reason:
                text += f" (on {some(nodes)})"
            if verdict.get("remediation"):
                text += f"\n{verdict['remediation']}"
            status = status_of(verdict)
            yield Remark(f"Readiness {status}", text, "warn" if status == "warning" else "bad")
    if names := [verdict["name"] for verdict in verdicts if verdict["status"] == "not evaluated"]:
        yield Remark("Readiness", f"not evaluated: {some(names)}", "warn")
    elif verdicts and all(verdict["status"] == "passed" for verdict in verdicts):
        yield Remark("Readiness", f"{count(len(verdicts), 'constraint')} passed")


def _advice(verdict: Data) -> Iterator[Remark]:
    name = verdict["name"]
    if verdict["status"] == "failed" and verdict.get("remediation"):
        yield Remark("To fix", f"{name}: {verdict['remediation']}", "warn")
    if verdict.get("inconclusive"):
        low, high = verdict["interval"]
        interval = f"{quantity(low)} to {quantity(high, verdict.get('unit'))}"
        yield Remark(
            "Close call",
            f"the limit on {name} lies inside the confidence interval, {interval}, so a rerun may differ; "
            "raise inference-requests to narrow it",
            "warn",
        )


def _calibration_hint(verdicts: list[Data]) -> Iterator[Remark]:
    ratios = {
        verdict["name"]: verdict["actual"] / verdict["limit"]
        for verdict in verdicts
        if verdict.get("provisional")
        and verdict["status"] == "passed"
        and verdict.get("operator") in (">", ">=")
        and is_number(verdict.get("actual"))
        and is_number(verdict.get("limit"))
        and 0 < verdict["limit"] * SLACK_FLOOR_RATIO < verdict["actual"]
    }
    for name, ratio in ratios.items():
        yield Remark(
            "Loose limit",
            f"{name} is {number(ratio, 2)} times its provisional floor; "
            "the playbook perfgate.gpu.calibrate sets limits from measurement",
            "warn",
        )


def _coverage(check: Data) -> Iterator[Remark]:
    setup, fleet = check.get("setup") or {}, check.get("fleet")
    if fleet:
        counts = node_counts(fleet)
        tally = ", ".join(f"{amount:,} {status}" for status, amount in counts.items())
        partial = bool(counts.keys() - {"passed", "failed"})
        text = f"{count(len(fleet['nodes']), 'node')}: {tally}" + ("; only partly tested" if partial else "")
        yield Remark("Coverage", text, "warn" if partial else "info")
        named = set(re.findall(r"[\w.-]+", " ".join([check.get("reason") or "", *(check.get("notes") or [])])))
        for status, tone in (("failed", "bad"), ("inconclusive", "warn"), ("not tested", "warn")):
            nodes = [node for node in fleet["nodes"] if node["status"] == status and node["name"] not in named]
            yield from _by_reason(f"Node {status}", nodes, tone)
        groups = [group for group in fleet.get("groups") or [] if group["status"] != "passed"]
        yield from _by_reason("Group run", groups, "warn")
        return
    if check.get("nodes"):
        gpus = count(setup["gpus"], f"{setup.get('gpu_type') or ''} GPU".strip()) + " on " if setup.get("gpus") else ""
        yield Remark("Coverage", gpus + some(check["nodes"]))
    if setup.get("scale", 1) != 1:
        text = f"whole-node floors are scaled to {percent(setup['scale'])}, since other workloads hold GPUs"
        yield Remark("Scaled", text, "warn")
    yield from _by_reason("Left out", check.get("left_out") or [], "info")


def _by_reason(label: str, entries: list[Data], tone: str) -> list[Remark]:
    names: dict[str, list[str]] = {}
    for entry in entries:
        names.setdefault((entry.get("reason") or "no reason given").strip().partition("\n")[0], []).append(
            entry["name"]
        )
    return _capped(Remark(label, f"{some(group, 4)}: {reason}", tone) for reason, group in names.items())
