"""Reads YAML or JSON into plain data and remembers the line of every entry.

It works from the parser's events, because a loader would turn 24.10 into 24.1, keep the last of two equal keys,
and recurse without bound.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import yaml

from .findings import RecipeError, finding_at

MAX_BYTES = 1024 * 1024
MAX_VALUES = 50_000
MAX_DEPTH = 50
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_KEYWORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
# Only numbers that print as they were written.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DECIMAL = re.compile(r"-?[0-9]{1,15}\.[0-9]{1,15}")
_ESCAPE = re.compile(rb"\\\\|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})")
_PLAIN_TAGS = (None, "tag:yaml.org,2002:str")
_QUOTE_IT = 'A value that starts with >, ! or {{ needs quotes, as in value: ">= 5".'


@dataclass
class Source:
    path: Path
    documents: list[Any] = field(default_factory=list)
    # By the id of a mapping or list: the line of each key or index, and under None its own.
    lines: dict[int, dict[Any, int]] = field(default_factory=dict)

    def place(self, container: object = None, key: object = None) -> str:
        lines = self.lines.get(id(container), {})
        return f"{self.path}:{lines.get(key) or lines.get(None, 1)}"


def read_source(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RecipeError(finding_at(str(path), path.stem, "unreadable", f"cannot be read: {error.strerror}")) from None
    return parse_source(content, path)


def parse_source(content: bytes, path: Path) -> Source:
    return _Builder(Source(path)).build(content)


def _join_surrogates(escape: re.Match[bytes]) -> bytes:
    """JSON escapes an emoji as two halves, which is the one thing in it that YAML does not read."""
    return b"\\U%08x" % ord(json.loads(b'"%s"' % escape[0]))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(event: Any) -> Any:
    text = event.value
    if event.style or event.tag:
        return text
    if text in _KEYWORDS:
        return _KEYWORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) and repr(float(text)) == text else text


class _Builder:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.events: Iterator[Any] = iter(())
        # What each anchor holds, with the number of values, characters and levels that an alias to it adds.
        self.anchors: dict[str, tuple[Any, int, int, int]] = {}
        self.values = self.characters = self.deepest = 0

    def build(self, content: bytes) -> Source:
        if len(content) > MAX_BYTES:
            self._refuse(1, "too-large", f"the file is larger than the limit of {MAX_BYTES // 1024**2} MiB")
        if self.source.path.suffix.lower() == ".json":
            content = _ESCAPE.sub(_join_surrogates, content)
        self.events = yaml.parse(content, Loader=LOADER)
        try:
            for event in self.events:
                if isinstance(event, yaml.DocumentStartEvent):
                    document = self._value(next(self.events), 0)
                    if document is not None:
                        self.source.documents.append(document)
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            self._refuse(line, "syntax", f"this is not UTF-8 text ({error.reason}). Save the file as UTF-8.")
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            hint = f" {_QUOTE_IT}" if re.search("block scalar|tag", error.context or "") else ""
            start = f", {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
            self._refuse(mark.line + 1 if mark else 1, "syntax", f"not valid YAML: {error.problem}{start}.{hint}")
        if not self.source.documents:
            self._refuse(1, "empty", "the file is empty")
        return self.source

    def _refuse(self, line: int, rule: str, cause: str) -> NoReturn:
        path = self.source.path
        raise RecipeError(finding_at(f"{path}:{line}", path.stem, rule, cause)) from None

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        self.values += values
        self.characters += characters
        if depth > self.deepest:
            self.deepest = depth
        if self.values > MAX_VALUES or self.characters > 2 * MAX_BYTES or depth > MAX_DEPTH:
            limits = f"{MAX_VALUES} values, {2 * MAX_BYTES // 1024**2} MiB of text or {MAX_DEPTH} levels"
            self._refuse(_line(event), "too-large", f"with aliases expanded, the file passes {limits}")

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                cause = f"the alias *{event.anchor} has no complete anchor before it"
                self._refuse(_line(event), "syntax", cause)
            value, values, characters, levels = self.anchors[str(event.anchor)]
            self._count(event, values, characters, depth + levels)
            return value
        if event.tag not in _PLAIN_TAGS:
            # Unquoted, `!= 5` is the tag `!=` on the value 5.
            self._refuse(_line(event), "syntax", f"the tag '{event.tag}' is not allowed. {_QUOTE_IT}")
        if not event.anchor:
            return self._content(event, depth)
        values, characters, deepest, self.deepest = self.values, self.characters, self.deepest, depth
        value = self._content(event, depth)
        self.anchors[event.anchor] = (value, self.values - values, self.characters - characters, self.deepest - depth)
        self.deepest = max(self.deepest, deepest)
        return value

    def _content(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            self._count(event, 1, len(event.value), depth)
            return _scalar(event)
        self._count(event, 1, 0, depth)
        lines: dict[Any, int] = {None: _line(event)}
        fill = self._mapping if isinstance(event, yaml.MappingStartEvent) else self._list
        container = fill(lines, depth + 1)
        self.source.lines[id(container)] = lines
        return container

    def _list(self, lines: dict[Any, int], depth: int) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            lines[len(items)] = _line(event)
            items.append(self._value(event, depth))
        return items

    def _mapping(self, lines: dict[Any, int], depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            line = _line(event)
            if not isinstance(event, yaml.ScalarEvent):
                self._refuse(line, "syntax", f"a key must be plain text. {_QUOTE_IT}")
            key = event.value
            if key in lines:
                self._refuse(line, "duplicate", f"duplicate key '{key}', first on line {lines[key]}")
            self._count(event, 1, len(key), depth)
            lines[key] = line
            mapping[key] = self._value(next(self.events), depth)
        if "<<" in mapping:
            merged = mapping.pop("<<")
            for other in merged if isinstance(merged, list) else [merged]:
                if not isinstance(other, dict):
                    self._refuse(lines["<<"], "syntax", "'<<' takes a mapping or a list of mappings")
                mapping = {**other, **mapping}
        return mapping
