"""Numbers with units. Decimal arithmetic keeps `0.2 s` exactly 200 ms, so a value on the limit is judged right."""

from __future__ import annotations

import math
import re
from decimal import Decimal

from ..errors import GateError

SHARE = "ratio"

# Case matters: GB/s is eight times Gb/s.
_KINDS: dict[str, dict[str, str]] = {
    "time": {"ns": "1e-6", "us": "1e-3", "\u00b5s": "1e-3", "\u03bcs": "1e-3", "ms": "1", "s": "1e3", "min": "6e4"},
    "bandwidth": {
        "MB/s": "1e-3",
        "GB/s": "1",
        "TB/s": "1e3",
        "MiB/s": "0.001048576",
        "GiB/s": "1.073741824",
        "Mb/s": "0.000125",
        "Gb/s": "0.125",
        "Tb/s": "125",
        "Mbps": "0.000125",
        "Gbps": "0.125",
        "Gbit/s": "0.125",
        "Tbps": "125",
    },
    "token rate": {"tokens/s": "1", "tokens/sec": "1", "tok/s": "1"},
    "share": {SHARE: "1", "%": "0.01"},
}
_UNITS = {unit: (kind, Decimal(factor)) for kind, units in _KINDS.items() for unit, factor in units.items()}
_QUANTITY = re.compile(r"([-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?)\s*((?:%|[^\W\d_])\S*)?")
_DURATION_PART = re.compile(r"([0-9]+(?:\.[0-9]+)?)\s*(ms|h|min|m|s)\s*")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600}


def split_quantity(text: str) -> tuple[Decimal, str] | None:
    """The finite number and the unit (or "") of text such as `200ms`; None for anything else."""
    match = _QUANTITY.fullmatch(text.strip())
    if not match or not math.isfinite(float(match[1])):
        return None
    return Decimal(match[1]), match[2] or ""


def convert(number: Decimal, unit: str, target: str) -> Decimal:
    if unit == target:
        return number
    if target not in _UNITS:
        raise GateError(f"'{unit}' cannot be converted to '{target}'")
    kind, target_factor = _UNITS[target]
    if unit not in _KINDS[kind]:
        found = f"a unit of {_UNITS[unit][0]}" if unit in _UNITS else "not a known unit"
        choices = ", ".join(name for name in _KINDS[kind] if name.isascii())
        raise GateError(f"'{unit}' is {found}; this needs a unit of {kind} ({choices})")
    return number * _UNITS[unit][1] / target_factor


def format_number(number: float | Decimal) -> str:
    return f"{float(number):.10g}"


def parse_share(text: object) -> float:
    """`10%` or 0.1, from zero to just under the whole: a slack of 100% would let anything pass."""
    quantity = split_quantity(str(text))
    if quantity and quantity[1] in ("", "%"):
        share = convert(quantity[0], quantity[1] or SHARE, SHARE)
        if 0 <= share < 1:
            return float(share)
    raise GateError(f"'{text}' is not a share below 100%. Write it as 10% or 0.1.")


def parse_duration(text: object) -> float:
    """Seconds, from `90`, `10m` or `1h30m`."""
    written = str(text).strip()
    quantity = split_quantity(written)
    seconds = 0.0
    if quantity and not quantity[1]:
        seconds = float(quantity[0])
    elif re.fullmatch(f"(?:{_DURATION_PART.pattern})+", written):
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in _DURATION_PART.findall(written))
    if not 0 < seconds < math.inf:
        raise GateError(f"'{text}' is not a duration above zero. Write it as 90s, 10m or 1h30m.")
    return seconds
