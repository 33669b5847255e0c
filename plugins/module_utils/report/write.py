"""Writes one report in every format."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..errors import GateError
from .ctrf import ctrf
from .junit import junit
from .markdown import markdown
from .page import page
from .stored import REPORT_FILE
from .text import Data


def write_reports(report: Data, folder: Path) -> None:
    plain = json.loads(json.dumps(report), parse_constant=lambda _: None)  # JSON has no NaN or infinity
    write_atomically(folder / REPORT_FILE, json.dumps(plain, indent=2) + "\n")
    write_atomically(folder / "ctrf.json", json.dumps(ctrf(plain), indent=2) + "\n")
    write_atomically(folder / "junit.xml", junit(plain))
    write_atomically(folder / "report.md", markdown(plain))
    write_atomically(folder / "report.html", page(plain))


def write_atomically(path: Path, text: str) -> None:
    """A reader, or a run that is killed, sees the old file or the new one and never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GateError(f"Cannot write {path}: {error.strerror}.") from error
