"""Reads what roles/nccl_perf/files/launcher.sh leaves in its pod's log and termination message."""

from __future__ import annotations

import base64
import zlib

from ..cluster.diagnosis import statuses
from ..cluster.kinds import Object

BEGIN = "perfgate: mpirun starts\n"
ARCHIVE = "perfgate: the whole log follows, compressed\n"
END = "perfgate: mpirun has ended\n"
GZIP = 16 + zlib.MAX_WBITS


def is_whole(shown: str) -> bool:
    return BEGIN in shown and shown.endswith(END)


def unpack(shown: str, launcher: Object) -> tuple[str, str]:
    """The lines to judge, and the fullest log that there is."""
    lines, _, archive = shown.removesuffix(END).rpartition(BEGIN)[2].partition(ARCHIVE)
    if not is_whole(shown):
        message = statuses(launcher)[-1].get("state", {}).get("terminated", {}).get("message", "")
        lines = _inflate(message) or lines
    return lines, _inflate(archive) or lines


def _inflate(encoded: str) -> str:
    """An archive that was cut short gives what it holds."""
    try:
        return zlib.decompressobj(GZIP).decompress(base64.b64decode(encoded)).decode(errors="replace")
    except (ValueError, zlib.error):
        return ""
