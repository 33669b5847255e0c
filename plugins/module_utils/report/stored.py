"""Reads a report.json that an earlier run wrote."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import GateError

SCHEMA_VERSION = 1
REPORT_FILE = "report.json"
MAX_BYTES = 64 * 2**20

_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
# AIPerf's exports have this key too, with a string.
_VERSION = re.compile(rb'"schema_version"\s*:\s*\d')
_REPORT_SHAPE = {"status": str, "run_id": str, "started": str, "mode": str, "checks": list}
_CHECK_SHAPE = {"name": str, "status": str, "metrics": dict, "constraints": list, "details": dict, "setup": dict}


def is_report(path: str | Path) -> bool:
    """Whether this is a report or a run's folder. A log is turned down by its first bytes."""
    try:
        with _file(path).open("rb") as file:
            return bool(_OBJECT.match(file.peek()) and _VERSION.search(file.read(MAX_BYTES)))
    except OSError:
        return False


def load_report(path: str | Path) -> dict[str, Any]:
    file = _file(path)
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise GateError(f"{file} is over {MAX_BYTES >> 20} MiB, which is too large to be a report.")
        report = json.loads(content)
    except OSError as error:
        raise GateError(f"Cannot read the report {file}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise GateError(f"{file} is not valid JSON ({error}). Give the {REPORT_FILE} of an earlier run.") from error
    version = report.get("schema_version") if isinstance(report, dict) else None
    if type(version) is not int or version < 1:
        raise GateError(f"{file} is not a perfgate report. Give the {REPORT_FILE} of an earlier run.")
    if version > SCHEMA_VERSION:
        raise GateError(
            f"{file} has schema version {version}, and this release reads up to version {SCHEMA_VERSION}. "
            "Upgrade the perfgate.gpu collection."
        )
    _require(report, _REPORT_SHAPE, file, "")
    for index, check in enumerate(report["checks"]):
        _require(check, _CHECK_SHAPE, file, f"checks[{index}].")
        for verdict in check["constraints"]:
            _require(verdict, {"name": str, "status": str}, file, f"checks[{index}].constraints[].")
    return dict(report)


def _file(path: str | Path) -> Path:
    given = Path(path).expanduser()
    return given / REPORT_FILE if given.is_dir() else given


def _require(entry: object, shape: Mapping[str, type], file: Path, place: str) -> None:
    for key, kind in shape.items():
        if not (isinstance(entry, dict) and isinstance(entry.get(key), kind)):
            raise GateError(f"The report {file} is damaged: {place}{key} is missing or has the wrong type.")
