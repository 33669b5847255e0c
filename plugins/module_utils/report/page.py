"""The report as one HTML page, with no script and no request."""

from __future__ import annotations

import json
from collections.abc import Sequence

from .charts import charts
from .fleet_view import fleet_view
from .markup import Html, badge, facts, folded, join, table, tag, tone
from .remarks import Remark, caveat, check_remarks, headline, recipe_name, run_remarks, target, workload
from .rows import PROVISIONAL, Row, limits_of, row, worst_first
from .style import STYLE
from .text import Data, count, duration, is_number, quantity

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
"""
GAUGE_WIDTH = 120
MOST_OPEN_LIMITS = 20


def page(report: Data) -> str:
    body = tag(
        "main",
        _verdict(report),
        _leftovers(report.get("leftovers") or []),
        *(_check(check, f"check{index}") for index, check in enumerate(report["checks"])),
        _run(report),
        tag("footer.soft", f"perfgate.gpu {report['version']}"),
    )
    title = tag("title", headline(report))
    return f"{_HEAD}{title}<style>{STYLE}</style></head>\n<body>{body}</body></html>\n"


def _verdict(report: Data) -> Html:
    reason, limitation = report.get("reason") or "", caveat(report)
    when = report["started"][:16].replace("T", " ")
    return tag(
        f"header.{'warn' if limitation else tone(report['status'])}",
        tag("h1", tag("b", report["status"].capitalize(), tag("small", limitation)), " ", recipe_name(report)),
        tag("p.soft", f"{when} UTC, {duration(report.get('duration_s') or 0)}, {target(report)}"),
        tag("p.reason.prose", reason.rstrip(":")) if reason else "",
        _remarks(run_remarks(report, said=reason)),
    )


def _leftovers(leftovers: Sequence[str]) -> Html:
    if not leftovers:
        return Html()
    return tag(
        "section.warn",
        tag("h2", "Left in the cluster"),
        tag("p.soft", "Not part of the verdict. The playbook perfgate.gpu.cleanup removes what is left."),
        tag("pre", "\n".join(leftovers)),
    )


def _check(check: Data, anchor: str) -> Html:
    figures = charts(check)
    return tag(
        "section",
        tag("h2", check["name"], " ", badge(check["status"])),
        tag("p.soft", workload(check)),
        _reason(check),
        _limits(limits_of(check)),
        # The node tables say the same, and in full.
        _remarks([remark for remark in check_remarks(check) if not remark.label.startswith("Node ")]),
        fleet_view(check["fleet"], anchor) if check.get("fleet") else "",
        tag("h3", "The slowest run") if figures and check.get("fleet") else "",
        tag("div.charts", *figures) if figures else "",
        _check_details(check),
    )


def _reason(check: Data) -> Html:
    """Without the missed limits, which the table shows. What follows the first line is usually a log."""
    tabled = {verdict["reason"] for verdict in check["constraints"] if verdict["status"] == "failed"}
    first, *rest = [line for line in (check.get("reason") or "").strip().splitlines() if line not in tabled] or [""]
    return join([tag("p.reason", first) if first else "", tag("pre", "\n".join(rest)) if rest else ""])


def _remarks(remarks: Sequence[Remark]) -> Html:
    entries = [join([tag(f"dt.{remark.tone}", remark.label), tag("dd", remark.text)]) for remark in remarks]
    return tag("dl.remarks", *entries) if entries else Html()


def _limits(limits: Sequence[tuple[Data, Row]]) -> Html:
    shown = set(worst_first([cells for _, cells in limits], MOST_OPEN_LIMITS))
    rest = [limit for limit in limits if limit[1] not in shown]
    return join(
        [
            _limit_table([limit for limit in limits if limit[1] in shown]) if limits else "",
            folded(count(len(rest), "more limit"), _limit_table(rest)) if rest else "",
        ]
    )


def _limit_table(limits: Sequence[tuple[Data, Row]]) -> Html:
    rows = [
        tag(
            "tr",
            tag("td.name", cells.name),
            tag("td.number", cells.measured),
            tag(
                "td.bound",
                f"{cells.limit} ",
                tag("span.badge.warn", "provisional", title=PROVISIONAL) if cells.provisional else "",
                tag("div.soft", f"written {cells.written}") if cells.written else "",
            ),
            tag("td", _gauge(verdict, cells.status)),
            tag("td.number", cells.margin),
            tag("td", badge(cells.status)),
            tag("td.soft", cells.source),
        )
        for verdict, cells in limits
    ]
    return table(("Constraint", "Measured", "Limit", "", "Margin", "Status", "Source"), rows, ("Measured", "Margin"))


def _gauge(verdict: Data, status: str) -> Html:
    """A bar for the measured value and a tick for the limit, on one scale from zero."""
    actual, limit = verdict.get("actual"), verdict.get("limit")
    if not (is_number(actual) and is_number(limit)) or min(actual, limit) < 0 or max(actual, limit) == 0:
        return Html()
    scale = (GAUGE_WIDTH - 2) / max(actual, limit)
    return tag(
        f"svg.gauge.{tone(status)}",
        tag("rect.track", y=4, width=GAUGE_WIDTH, height=6, rx=3),
        tag("rect.value", y=4, width=round(actual * scale, 1), height=6, rx=3),
        tag("rect.tick", x=round(limit * scale, 1), width=2, height=14),
        aria_hidden="true",
    )


def _check_details(check: Data) -> Html:
    details = check.get("details") or {}
    settings = {**(check.get("setup") or {}), **(details.get("load") or {})}
    stages = ", ".join(f"{stage['name']} {duration(stage['seconds'])}" for stage in check.get("stages") or [])
    return folded(
        "All metrics, settings, images and stages",
        facts(
            [
                *((name, quantity(value)) for name, value in (check.get("metrics") or {}).items()),
                ("tool", details.get("tool")),
                *((name.replace("_", " "), value) for name, value in settings.items()),
                ("transport", ", ".join((details.get("transport") or {}).get("networks") or [])),
                ("images", "\n".join(check.get("images") or [])),
                ("stages", stages),
                ("left out", "\n".join(f"{node['name']}: {node['reason']}" for node in check.get("left_out") or [])),
                ("declared by", check.get("source")),
                ("evidence", check.get("evidence")),
            ]
        ),
    )


def _run(report: Data) -> Html:
    cluster, recipe = report.get("cluster") or {}, report.get("recipe") or {}
    readiness = [(verdict, row(verdict)) for verdict in report.get("readiness") or []]
    return tag(
        "section",
        tag("h2", "Run"),
        facts(
            [
                ("run", report["run_id"]),
                ("scope", report.get("scope")),
                ("namespace", cluster.get("namespace")),
                ("GPU nodes", cluster.get("gpu_nodes")),
                ("overlays", ", ".join((recipe.get("metadata") or {}).get("appliedOverlays") or [])),
            ]
        ),
        join([tag("h3", "Readiness"), _limit_table(readiness)]) if readiness else "",
        folded("Resolved recipe", tag("pre", json.dumps(recipe, indent=2, ensure_ascii=False))) if recipe else "",
    )
