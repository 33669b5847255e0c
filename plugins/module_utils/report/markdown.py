"""The report as Markdown, short enough for a pull request's comment."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .remarks import Remark, caveat, check_remarks, recipe_name, run_remarks, target, workload
from .rows import HEADINGS, PROVISIONAL, Row, limits_of, worst_first
from .summary import MOST_LEFTOVERS, MOST_REASON_LINES
from .text import LONGEST_LINE, Data, duration, excerpt, one_line, shorten

MOST_ROWS = 50


def markdown(report: Data) -> str:
    blocks = [
        f"## {report['status'].upper()}{caveat(report)}: {_code(recipe_name(report))}",
        _fenced(report.get("reason") or ""),
        _bullets(run_remarks(report, said=report.get("reason") or "")),
    ]
    for check in report["checks"]:
        rows = [row for _, row in limits_of(check)]
        blocks += [
            f"### {_code(check['name'])}: {check['status']}",
            _code(workload(check)),
            _fenced(check.get("reason") or ""),
            _table(rows),
            f"\\* {PROVISIONAL}" if any(row.provisional for row in rows) else "",
            _bullets(check_remarks(check)),
        ]
    if leftovers := report.get("leftovers"):
        blocks += ["### Left in the cluster (not part of the verdict)", _fenced("\n".join(leftovers), MOST_LEFTOVERS)]
    blocks.append(f"Run {_code(report['run_id'])}, {_code(target(report))}, {duration(report.get('duration_s') or 0)}.")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    """A code span: backslash escapes would still leave a forge to turn @names and URLs into mentions and links."""
    text = shorten(one_line(text), LONGEST_LINE)
    fence = _backticks(text, 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def _fenced(text: str, lines: int = MOST_REASON_LINES) -> str:
    body = "\n".join(excerpt(text, lines))
    fence = _backticks(body, 3)
    return f"{fence}text\n{body}\n{fence}" if body else ""


def _bullets(remarks: Iterable[Remark]) -> str:
    return "\n".join(f"- **{remark.label}:** {_code(remark.text)}" for remark in remarks)


def _table(rows: Sequence[Row]) -> str:
    if not rows:
        return ""
    table = [list(HEADINGS), ["---", "---:", "---", "---:", "---", "---"]]
    for row in worst_first(rows, MOST_ROWS):
        name, measured, limit, margin, status, source = row.cells()
        status = status if status == "passed" else f"**{status}**"
        table.append([_code(name), _code(measured), _code(limit), margin, status, _code(source)])
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |" for cells in table]
    if len(rows) > MOST_ROWS:
        lines += ["", f"{len(rows) - MOST_ROWS} more limits are in report.json."]
    return "\n".join(lines)
