"""The overlays and mixins that recipes are built from: a catalog, with private folders laid over it."""

from __future__ import annotations

import itertools
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..errors import GateError, did_you_mean
from .criteria import Criteria, concrete
from .findings import Finding, RecipeError
from .overlay import MIXIN, RESULT, Overlay, is_recipe_file, read_overlay
from .registry import Registry
from .source import read_source

ROOT = "base"
SUFFIXES = (".yaml", ".yml", ".json")
MAX_CHAIN = 100
MAX_FILES = 20_000
_FOREIGN_FOLDERS = ("components", "checks")


@dataclass(frozen=True)
class Catalog:
    overlays: dict[str, Overlay] = field(default_factory=dict)
    mixins: dict[str, Overlay] = field(default_factory=dict)
    # Any of these may hide an overlay that would have matched, so none is ignored.
    faults: list[Finding] = field(default_factory=list)

    def with_overlay(self, overlay: Overlay) -> Catalog:
        return Catalog({**self.overlays, overlay.name: overlay}, self.mixins, self.faults)

    def matching(self, query: Criteria) -> Iterator[Overlay]:
        """Looks up each subset of the query, so that the cost does not grow with the catalog."""
        for size in range(len(query) + 1):
            for subset in itertools.combinations(query.items(), size):
                yield from self._by_criteria.get(frozenset(subset), ())

    @cached_property
    def _by_criteria(self) -> dict[frozenset[tuple[str, str | int]], list[Overlay]]:
        index = defaultdict(list)
        for overlay in self.overlays.values():
            if overlay.criteria is not None and overlay.name != ROOT:
                index[frozenset(concrete(overlay.criteria).items())].append(overlay)
        return index

    def chain(self, overlay: Overlay) -> list[Overlay]:
        """The overlay and its bases, from the root."""
        chain = [overlay]
        while base := chain[-1].base:
            child, parent = chain[-1], self.overlays.get(base)
            if parent is None:
                hint = (
                    did_you_mean(base, self.overlays.keys() - {child.name}) or " Add its folder to gate_recipe_paths."
                )
                raise RecipeError(child.finding("missing-base", f"the base '{base}' does not exist.{hint}", "base"))
            if parent in chain:
                raise RecipeError(_cycle(chain[chain.index(parent) :]))
            if len(chain) == MAX_CHAIN:
                raise RecipeError(
                    overlay.finding("too-large", f"there are more than {MAX_CHAIN} bases in a row", "base")
                )
            chain.append(parent)
        return chain[::-1]

    def mixin(self, name: str, user: Overlay) -> Overlay:
        if name not in self.mixins:
            cause = f"the mixin '{name}' does not exist.{did_you_mean(name, self.mixins)}"
            raise RecipeError(user.finding("missing-mixin", cause, ("mixin", name)))
        return self.mixins[name]


def _cycle(members: list[Overlay]) -> Finding:
    """The same finding from whichever member the walk began."""
    names = [member.name for member in members]
    start = names.index(min(names))
    path = " -> ".join(names[start:] + names[: start + 1])
    hint = " An overlay replaces the one of its own name, so give this one another." if len(names) == 1 else ""
    return members[start].finding("cycle", f"the bases form a cycle: {path}.{hint}", "base")


def load_catalog(shipped: Path, registry: Registry, catalog: str | None = None, paths: Sequence[str] = ()) -> Catalog:
    own = (catalog or "").strip()
    folders = [_folder(own, "catalog")] if own else [shipped / "overlays", shipped / "mixins"]
    private = [_folder(path.strip(), "recipe path") for entry in paths for path in entry.splitlines() if path.strip()]
    # Private folders are read first, so that one inside the catalog's folder counts as private.
    seen: set[Path] = set()
    upper = _load_layer(private, registry, seen, private=True)
    lower = _load_layer(folders, registry, seen, private=False)
    return Catalog({**lower.overlays, **upper.overlays}, {**lower.mixins, **upper.mixins}, lower.faults + upper.faults)


def _folder(text: str, role: str) -> Path:
    folder = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        raise GateError(f"The {role} '{text}' is not a folder.")
    return folder


def _load_layer(folders: Sequence[Path], registry: Registry, seen: set[Path], private: bool) -> Catalog:
    layer = Catalog()
    for folder in folders:
        files = list(itertools.islice(_walk(folder), MAX_FILES + 1))
        if len(files) > MAX_FILES:
            raise GateError(f"The folder '{folder}' holds more than {MAX_FILES} YAML and JSON files.")
        new = [path for path in files if _first_visit(path, seen)]
        found = [_load_file(path, layer, registry, private) for path in new]
        if len(new) == len(files) and not any(found):
            raise GateError(f"The folder '{folder}' holds no overlay or mixin ({', '.join(SUFFIXES)}).")
    return layer


def _first_visit(path: Path, seen: set[Path]) -> bool:
    before = len(seen)
    seen.add(Path(os.path.realpath(path)))
    return len(seen) > before


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise GateError(f"The folder '{error.filename}' cannot be read: {error.strerror}.")

    seen: set[Path] = set()
    for parent, children, files in os.walk(folder, onerror=refuse, followlinks=True):
        if not _first_visit(Path(parent), seen):
            children.clear()
            continue
        children[:] = sorted(name for name in children if name not in _FOREIGN_FOLDERS and not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                yield Path(parent, name)


def _load_file(path: Path, layer: Catalog, registry: Registry, private: bool) -> bool:
    """Adds the file's overlay or mixin, or its faults, to the layer. False if the file is of another kind."""
    try:
        source = read_source(path)
    except RecipeError as error:
        layer.faults.append(error.finding)
        return True
    if not is_recipe_file(source):
        return False
    overlay = read_overlay(source, registry, private)
    if overlay.kind == RESULT:
        return False
    layer.faults.extend(overlay.faults)
    first = (layer.mixins if overlay.kind == MIXIN else layer.overlays).setdefault(overlay.name, overlay)
    if first is not overlay:
        cause = f"duplicate name '{overlay.name}', first at {first.places['name']}"
        layer.faults.append(overlay.finding("duplicate", cause))
    return True
