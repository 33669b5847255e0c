"""The one exception family that the modules turn into a failed task."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class GateError(Exception):
    """A problem whose message is written for the user."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the nearest choice, with a leading space; empty when none is near."""
    nearest = difflib.get_close_matches(word, list(choices), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
