"""What every check hands to the judge."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Measurement:
    metrics: dict[str, float] = field(default_factory=dict)
    # The full results as plain JSON data. A constraint's `query` reads these.
    details: dict[str, Any] = field(default_factory=dict)
    # Why the numbers cannot be trusted. Any entry makes the check an `error`.
    errors: list[str] = field(default_factory=list)
    # What is wrong with the cluster whatever its speed. Any entry makes the check `failed`.
    violations: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
