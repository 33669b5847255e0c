"""What the `resolve` and `lint` playbooks do: show one recipe, list a catalog, or lint it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import GateError
from ..host import Host
from .catalog import ROOT, Catalog, load_catalog
from .findings import Finding
from .gates import plan_gates
from .lint import lint, lint_one, survey
from .merge import Data
from .registry import Registry
from .render import render_findings, render_listing, render_recipe
from .resolve import resolve_in

CATALOG_OPTIONS = {
    "catalog": {"type": "path"},
    "paths": {"type": "list", "elements": "path"},
    "runtimes": {"type": "dict"},
    "fabrics": {"type": "dict"},
}


def resolve_recipe(params: Mapping[str, Any], host: Host) -> Data:
    catalog, registry = _load(params, host)
    recipe = resolve_in(params["recipe"], catalog, registry)
    if params["show"]:
        host.say(render_recipe(recipe, plan_gates(recipe, registry)))
    return {"recipe": recipe}


def inspect_catalog(params: Mapping[str, Any], host: Host) -> Data:
    return _lint(params, host) if params["lint"] else _list(params, host)


def _load(params: Mapping[str, Any], host: Host) -> tuple[Catalog, Registry]:
    registry = Registry.load(host.shipped, params["runtimes"], params["fabrics"])
    return load_catalog(host.shipped, registry, params["catalog"], params["paths"] or ()), registry


def _list(params: Mapping[str, Any], host: Host) -> Data:
    planned, findings = survey(*_load(params, host))
    recipes = [
        {
            "name": entry.overlay.name,
            "criteria": entry.recipe["criteria"],
            "by_name_only": entry.overlay.criteria is None and entry.overlay.name != ROOT,
            "checks": [gate.check for gate in entry.plan.gates],
        }
        for entry in planned
    ]
    host.say(render_listing(recipes))
    return {"recipes": recipes, **_conclude(findings, host)}


def _lint(params: Mapping[str, Any], host: Host) -> Data:
    report = Path(params["report_dir"], "lint.json") if params["report_dir"] and not host.check_mode else None
    # A report left by an earlier run must not stand for this one.
    if report:
        _write(report, None)
    catalog, registry = _load(params, host)
    findings = lint_one(params["recipe"], catalog, registry) if params["recipe"] else lint(catalog, registry)
    if report:
        _write(report, findings)
    if not findings:
        host.say(f"No findings in {'the recipe' if params['recipe'] else f'{len(catalog.overlays)} overlays'}.")
    return _conclude(findings, host)


def _conclude(findings: list[Finding], host: Host) -> Data:
    result: Data = {"findings": [finding._asdict() for finding in findings]}
    if findings:
        host.say(render_findings(findings))
        result.update(failed=True, msg=f"{len(findings)} finding{'s' * (len(findings) > 1)}, listed above.")
    return result


def _write(path: Path, findings: list[Finding] | None) -> None:
    try:
        if findings is None:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"findings": [finding._asdict() for finding in findings]}, indent=2) + "\n")
    except OSError as error:
        raise GateError(f"{path} cannot be written: {error.strerror}.") from None
