"""The heat map and the per-node table of a fleet check."""

from __future__ import annotations

from collections.abc import Sequence

from .markup import Html, badge, folded, join, table, tag, tone
from .remarks import NODE_STATUSES
from .text import Data, count, is_number, number, quantity

# A passed node takes the first shade whose bound its distance from the group's median reaches.
SHADES = ((0.02, "2% or more above"), (-0.02, "within 2%"), (-0.05, "2 to 5% below"), (-1.0, "over 5% below"))
GLYPHS = {"failed": "\N{MULTIPLICATION SIGN}", "inconclusive": "?", "not tested": "\N{EN DASH}"}
# Longer lists start folded.
MOST_OPEN_ROWS = 40


def fleet_view(fleet: Data, anchor: str) -> Html:
    """`anchor` starts the ids that link each cell of the map to its node's row."""
    nodes = [{**node, "id": f"{anchor}-{index}"} for index, node in enumerate(fleet["nodes"])]
    groups: dict[str, list[Data]] = {}
    for node in nodes:
        groups.setdefault(node.get("group") or "", []).append(node)
    unit = fleet.get("unit") or ""
    medians = {name: _median(members) for name, members in groups.items()}
    for node in nodes:
        median = medians[node.get("group") or ""]
        node["offset"] = node["value"] / median - 1 if median and is_number(node.get("value")) else None
    maps = [_heat_map(name, members, medians[name], unit) for name, members in groups.items()]
    return join(
        [
            tag("h3", "Nodes ", tag("span.soft", f"{fleet.get('metric') or ''} against the median of like nodes")),
            tag("div.maps", *maps),
            _legend(),
            *_node_tables(nodes, unit),
            _group_table(fleet.get("groups") or [], unit),
        ]
    )


def _median(nodes: Sequence[Data]) -> float | None:
    # Importing statistics would cost more than drawing the page.
    values = sorted(node["value"] for node in nodes if is_number(node.get("value")))
    return (values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2 if values else None


def _heat_map(name: str, nodes: Sequence[Data], median: float | None, unit: str) -> Html:
    about = count(len(nodes), "node") + (f", median {quantity(median, unit)}" if median else "")
    caption = tag("figcaption", tag("b", name), tag("div.soft", about))
    return tag(
        "figure.wide" if len(nodes) > 36 else "figure", caption, tag("div.cells", *(_cell(n, unit) for n in nodes))
    )


def _cell(node: Data, unit: str) -> Html:
    style = tone(node["status"])
    if node["status"] == "passed":
        style = f"shade{next(index for index, (bound, _) in enumerate(SHADES) if (node['offset'] or 0) >= bound)}"
    hint = f"{node['name']}: {node['status']}, {quantity(node.get('value'), unit)}"
    # The table holds the same facts, so a keyboard need not step through a thousand cells.
    return tag(f"a.cell.{style}", GLYPHS.get(node["status"], ""), href=f"#{node['id']}", title=hint, tabindex=-1)


def _legend() -> Html:
    entries = [tag("span", tag(f"i.cell.shade{index}"), label) for index, (_, label) in enumerate(SHADES)]
    entries += [tag("span", tag(f"i.cell.{tone(status)}", glyph), status) for status, glyph in GLYPHS.items()]
    return tag("p.legend", *entries)


def _node_tables(nodes: Sequence[Data], unit: str) -> list[Html]:
    ordered = sorted(nodes, key=lambda node: (NODE_STATUSES.index(node["status"]), node["offset"] or 0))
    if len(nodes) <= MOST_OPEN_ROWS:
        return [_node_table(ordered, unit)]
    tables = []
    for status in NODE_STATUSES:
        if members := [node for node in ordered if node["status"] == status]:
            state = {"open": ""} if status != "passed" and len(members) <= MOST_OPEN_ROWS else {}
            title = tag("summary", f"{count(len(members), 'node')} {status}")
            tables.append(tag("details", title, _node_table(members, unit), **state))
    return tables


def _node_table(nodes: Sequence[Data], unit: str) -> Html:
    rows = [
        tag(
            "tr",
            tag("td.name", node["name"]),
            tag("td", badge(node["status"])),
            tag("td.number", quantity(node.get("value"), unit)),
            tag("td.number", "-" if node["offset"] is None else f"{node['offset']:+z.1%}"),
            tag("td.soft", node.get("group") or ""),
            tag("td.prose", node.get("reason") or ""),
            id=node["id"],
        )
        for node in nodes
    ]
    return table(("Node", "Status", "Measured", "To median", "Group", "Reason"), rows, ("Measured", "To median"))


def _group_table(groups: Sequence[Data], unit: str) -> Html:
    if not groups:
        return Html()
    rows = [
        tag(
            "tr",
            tag("td.name", group["name"]),
            tag("td", badge(group["status"])),
            tag("td.number", quantity(group.get("value"), unit)),
            tag("td.number", number(len(group["nodes"]))),
            tag("td.prose", group.get("reason") or ""),
        )
        for group in groups
    ]
    headings = ("Group", "Status", "Measured", "Nodes", "Reason")
    return folded(count(len(groups), "whole-group run"), table(headings, rows, ("Measured", "Nodes")))
