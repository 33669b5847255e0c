"""From what a user names to one resolved recipe."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import GateError, did_you_mean
from .catalog import SUFFIXES, Catalog, load_catalog
from .compose import compose
from .criteria import Criteria, parse_query
from .findings import Finding, RecipeError
from .merge import Data
from .overlay import MIXIN, Overlay, read_overlay
from .registry import Registry
from .source import read_source

MAX_REQUEST = 4096
_HOW = "Give an overlay's name, a file, or criteria such as service=eks,accelerator=h100,intent=training."
_LISTING = "The playbook perfgate.gpu.resolve lists the recipes."


def resolve(
    recipe: str | Mapping[str, Any], shipped: Path, catalog: str | None = None, paths: Sequence[str] = ()
) -> Data:
    registry = Registry.load(shipped)
    return resolve_in(recipe, load_catalog(shipped, registry, catalog, paths), registry)


def resolve_in(recipe: str | Mapping[str, Any], catalog: Catalog, registry: Registry) -> Data:
    _stop_at_first(catalog.faults)
    wanted = interpret(recipe, catalog, registry)
    if isinstance(wanted, Overlay):
        _stop_at_first(wanted.faults)
    return copy.deepcopy(compose(wanted, catalog))


def interpret(recipe: object, catalog: Catalog, registry: Registry) -> Overlay | Criteria:
    if isinstance(recipe, Mapping):
        return parse_query(recipe)
    if isinstance(recipe, list):
        raise GateError(f"`recipe` cannot be read from a list. {_HOW}")
    text = str(recipe or "").strip()
    if not text:
        raise GateError(f"`recipe` is empty. {_HOW} {_LISTING}")
    if len(text) > MAX_REQUEST:
        raise GateError(f"`recipe` is longer than {MAX_REQUEST} characters. {_HOW}")
    if text in catalog.overlays:
        return catalog.overlays[text]
    path = os.path.expanduser(text)  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if os.path.exists(path) or "/" in text or text.lower().endswith(SUFFIXES):  # noqa: PTH110 (so does a long name)
        return _read_file(Path(path), registry)
    if text.startswith("{") or "=" in text:
        return parse_query(text)
    raise GateError(f"There is no recipe named '{text}'.{did_you_mean(text.lower(), catalog.overlays)} {_LISTING}")


def _read_file(path: Path, registry: Registry) -> Overlay:
    overlay = read_overlay(read_source(path), registry, private=True)
    if overlay.kind == MIXIN:
        cause = "this is a mixin, not a recipe. List it under an overlay's `mixins`"
        raise RecipeError(overlay.finding("invalid", cause))
    return overlay


def _stop_at_first(faults: Sequence[Finding]) -> None:
    if faults:
        more = f" The playbook perfgate.gpu.lint shows {len(faults) - 1} more." if len(faults) > 1 else ""
        raise GateError(faults[0].message + more)
