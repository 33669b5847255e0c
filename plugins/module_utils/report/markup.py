"""Builds HTML in which a plain string is always text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from .text import clean


class Html(str):
    """Markup that tag() made, and so does not escape again."""


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """`name` may carry classes, as in "td.number". An underscore in an attribute's name becomes a hyphen."""
    element, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    opening = "".join(f' {key.replace("_", "-")}="{escape(clean(value))}"' for key, value in attributes.items())
    return Html(f"<{element}{opening}>{join(children)}</{element}>")


def join(children: Iterable[str]) -> Html:
    return Html("".join(child if isinstance(child, Html) else escape(clean(child)) for child in children))


def tone(status: str) -> str:
    """The CSS class of a status."""
    return {"passed": "good", "failed": "bad", "error": "bad", "warning": "warn", "inconclusive": "warn"}.get(
        status, "quiet"
    )


def badge(status: str) -> Html:
    return tag(f"span.badge.{tone(status)}", status)


def table(headings: Sequence[str], rows: Iterable[Html], numeric: Sequence[str] = ()) -> Html:
    head = tag("tr", *(tag("th.number" if heading in numeric else "th", heading, scope="col") for heading in headings))
    return tag("div.scroll", tag("table", tag("thead", head), tag("tbody", *rows)))


def facts(pairs: Iterable[tuple[str, object]]) -> Html:
    """A list of names and values that leaves out the empty ones."""
    return tag(
        "dl", *(join([tag("dt", name), tag("dd", str(value))]) for name, value in pairs if value not in (None, ""))
    )


def folded(title: str, *children: str) -> Html:
    return tag("details", tag("summary", title), *children)
