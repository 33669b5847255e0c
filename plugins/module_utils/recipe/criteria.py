"""Criteria: what an overlay is for, and what a user asks for."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from ..errors import GateError, did_you_mean
from .source import parse_source

Criteria = dict[str, str | int]

ANY = "any"
KEYS = ("service", "accelerator", "os", "intent", "platform", "nodes")
_INTENTS = ("training", "inference")
_ALIASES = {("service", "self-managed"): ANY, ("service", "openshift"): "ocp", ("nodes", "0"): ANY}


def normalise(key: str, value: object) -> str | int:
    if key not in KEYS:
        raise GateError(f"'{key}' is not a criterion.{did_you_mean(key, KEYS)} The criteria are {', '.join(KEYS)}.")
    if isinstance(value, bool) or not isinstance(value, str | int | float | None):
        raise GateError(f"the criterion {key} takes one word, and has {value!r}.")
    text = ("" if value is None else str(value)).strip().lower() or ANY
    text = _ALIASES.get((key, text), text)
    if key == "nodes" and text != ANY:
        if not re.fullmatch("[0-9]{1,9}", text):
            raise GateError(f"the criterion nodes takes a whole number, and has '{text}'.")
        return int(text)
    # Other intents are allowed, but a misspelt one would escape the rule that training needs a gate.
    if key == "intent" and text not in _INTENTS and (hint := did_you_mean(text, _INTENTS)):
        raise GateError(f"'{text}' is not an intent.{hint}")
    return text


def concrete(criteria: Mapping[str, str | int]) -> Criteria:
    return {key: criteria[key] for key in KEYS if criteria.get(key, ANY) != ANY}


def describe(criteria: Mapping[str, str | int]) -> str:
    return ", ".join(f"{key}={value}" for key, value in criteria.items())


def parse_query(query: str | Mapping[str, object]) -> Criteria:
    """Criteria from a mapping, from JSON, or from text such as `service=eks, accelerator=h100`."""
    pairs = _typed_pairs(query) if isinstance(query, str) else list(query.items())
    criteria: Criteria = {}
    for written, value in pairs:
        key = str(written).strip().lower()
        if key in criteria:
            raise GateError(f"The criterion {key} is stated twice.")
        criteria[key] = normalise(key, value)
    if not concrete(criteria):
        raise GateError(f"The criteria select nothing. State at least one of {', '.join(KEYS)}.")
    return concrete(criteria)


def _typed_pairs(text: str) -> list[tuple[str, object]]:
    if text.startswith("{"):
        (document, *_) = parse_source(text.encode(), Path("recipe")).documents
        if isinstance(document, dict):
            return list(document.items())
    parts = re.findall(r"[^,;\s]+", re.sub(r"[ \t]*=[ \t]*", "=", text))
    if any(part.count("=") != 1 for part in parts):
        raise GateError(f"'{text}' cannot be read as criteria. Write them as service=eks,accelerator=h100.")
    return [(key, value) for key, _, value in (part.partition("=") for part in parts)]
