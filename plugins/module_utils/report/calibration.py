"""What the gate_calibrate module does: reads the reports and writes the calibrated recipe."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ..errors import GateError
from ..host import Host
from ..recipe.catalog import load_catalog
from ..recipe.registry import Registry
from ..recipe.resolve import resolve_in
from .calibrate import calibrate
from .calibrated_recipe import MARK, SUFFIX
from .remarks import recipe_name
from .stored import REPORT_FILE, load_report
from .text import Data
from .write import write_atomically


def write_calibration(params: Data, host: Host) -> dict[str, Any]:
    reports = [load_report(path) for given in _entries(params["reports"]) for path in _report_files(given)]
    registry = Registry.load(host.shipped)
    catalog = load_catalog(host.shipped, registry, params["catalog"] or None, _entries(params["paths"]))
    text = calibrate(
        reports,
        registry.metrics,
        lambda name: resolve_in(name, catalog, registry) if name in catalog.overlays else None,
    )
    output = Path(params["output"] or ".").expanduser()
    if output.is_dir() or params["output"].endswith("/"):
        output /= re.sub(r"[^\w.-]", "-", recipe_name(reports[0]).removesuffix(SUFFIX)) + f"{SUFFIX}.yaml"
    output = output.absolute()
    before = _earlier_text(output)
    if text != before and not host.check_mode:
        write_atomically(output, text)
    action = "Would write" if host.check_mode else "Wrote"
    host.say(f"{text}\n{action} {output}. Use it with -e recipe={output}")
    return {"changed": text != before, "path": str(output), "overlay": text}


def _entries(items: list[str]) -> list[str]:
    """Ansible splits a string at its commas, but keeps the spaces."""
    return [entry for item in items for line in item.splitlines() if (entry := line.strip())]


def _report_files(given: str) -> list[Path]:
    """A report, a run's folder, or a folder of runs' folders."""
    path = Path(given).expanduser()
    if path.is_dir() and not (path / REPORT_FILE).exists():
        return sorted(path.glob(f"*/{REPORT_FILE}")) or [path]
    return [path]


def _earlier_text(output: Path) -> str | None:
    try:
        with output.open(encoding="utf-8-sig", errors="replace") as file:
            if file.read(len(MARK)) == MARK:
                return MARK + file.read()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise GateError(f"Cannot write {output}: {error.strerror}.") from error
    raise GateError(f"{output} exists, and calibrate did not write it. Choose another output file, or move that one.")
