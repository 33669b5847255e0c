"""Turns a log of any size into plain lines, in bounded memory."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator

_BLOCK_BYTES = 1 << 20
# Of a longer line, only this many characters at each end are read.
_LINE_END_CHARS = 2048
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def line_batches(source: Iterable[bytes]) -> Iterator[list[str]]:
    """The lines of a binary file, or of a sequence of lines, without colour codes. Batches keep the cost a line low."""
    unfinished = ""
    for block in codecs.iterdecode(_blocks(source), "utf-8-sig", errors="replace"):
        lines = _TERMINAL_CODE.sub("", unfinished + block).replace("\r", "\n").split("\n")
        unfinished = shorten(lines.pop())
        yield lines
    yield [unfinished]


def shorten(line: str) -> str:
    if len(line) <= 2 * _LINE_END_CHARS:
        return line
    return line[:_LINE_END_CHARS] + line[-_LINE_END_CHARS:]


def _blocks(source: Iterable[bytes]) -> Iterator[bytes]:
    read = getattr(source, "read", None)
    if read:
        return iter(lambda: read(_BLOCK_BYTES), b"")
    return (line if line.endswith(b"\n") else line + b"\n" for line in source)
