"""A fault in a recipe: `lint` collects them, and resolution stops at the first."""

from __future__ import annotations

from typing import NamedTuple

from ..errors import GateError


class Finding(NamedTuple):
    recipe: str
    rule: str
    message: str


class RecipeError(GateError):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


def finding_at(place: str, recipe: str, rule: str, cause: object) -> Finding:
    text = str(cause)
    return Finding(recipe, rule, f"{place}: {text}{'' if text.endswith(('.', '?')) else '.'}")
