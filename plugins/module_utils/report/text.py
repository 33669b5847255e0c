"""Numbers, names and untrusted text as every renderer prints them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

Data = Mapping[str, Any]

LONGEST_LINE = 1000

_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
# Controls, text-direction overrides and whatever else XML 1.0 or UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def clean(text: object) -> str:
    """The text with its line breaks, and with nothing that a terminal would obey."""
    return _UNPRINTABLE.sub("", _TERMINAL_ESCAPE.sub("", re.sub(r"\r\n?", "\n", str(text))))


def one_line(text: object) -> str:
    return " ".join(clean(text).split())


def shorten(text: str, width: int) -> str:
    """Cuts the middle, since a message ends with its advice."""
    half = (width - 5) // 2
    return text if len(text) <= width else f"{text[:half]} ... {text[-half:]}"


def excerpt(text: object, lines: int) -> list[str]:
    """At most about that many lines. The first usually names the fault, and a log ends with its cause."""
    kept = [shorten(line.rstrip(), LONGEST_LINE) for line in clean(text).strip().splitlines()]
    if len(kept) <= lines + 1:
        return kept
    half = lines // 2
    return [*kept[:half], f"[{len(kept) - 2 * half} more lines in report.json]", *kept[-half:]]


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def number(value: float, digits: int = 4) -> str:
    """Rounded to that many significant digits, but never left of the decimal point."""
    if value == 0:
        return "0"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def quantity(value: Any, unit: str | None = None, digits: int = 4) -> str:
    if isinstance(value, str):
        return one_line(value)
    if not is_number(value):
        return "-"
    return number(value, digits) + ("" if unit in (None, "", "ratio") else f" {unit}")


def percent(share: float) -> str:
    return f"{number(share * 100, 3)}%"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def byte_size(size: float) -> str:
    power = min(int(math.log2(max(size, 1))) // 10, 4)
    return f"{number(size / 1024**power, 3)} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def some(names: Sequence[str], most: int = 8) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")
