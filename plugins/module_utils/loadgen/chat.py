"""Reads the server-sent events of one streamed chat completion."""

from __future__ import annotations

import json
import re
from typing import Any

from .framing import ProtocolError

MAX_EVENT = 4 * 1024 * 1024
TEXT_FIELDS = ("content", "reasoning_content", "reasoning")
PLAIN_TEXT = re.compile(rb'"(?:content|reasoning_content|reasoning)": ?"([^"\\]+)"')
is_plain = re.compile(rb'[^"\\\x00-\x1f]+').fullmatch
FAILED_FINISHES = ("error", "abort", "cancelled")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class ChatStream:
    """Counts the chunks that carry text, and keeps how the stream ended.

    Most events differ from the one before only in their text. Those are recognised by the bytes on
    either side of it, which costs a fraction of parsing them. Every other event is parsed as JSON.
    """

    __slots__ = (
        "_after",
        "_before",
        "_buffer",
        "chunks",
        "completion_tokens",
        "done",
        "finish_reason",
        "prompt_tokens",
        "smallest_chunk",
    )

    def __init__(self) -> None:
        self.chunks = 0
        self.smallest_chunk = MAX_EVENT  # bytes in an event with text, the text aside
        self.finish_reason = ""
        self.done = False
        self.prompt_tokens = 0
        self.completion_tokens = 0
        self._buffer = b""
        self._before = self._after = b"\n\n"  # matches no event

    def feed(self, data: bytes) -> None:
        if self._buffer:
            if self._buffer.endswith(b"\r") and data.startswith(b"\n"):
                data = data[1:]
                self._buffer = self._buffer[:-1] + b"\n"
            data = self._buffer + data
        if b"\r" in data:
            # A last CR stays as it is: the LF that belongs to it may come with the next read.
            data = data.replace(b"\r\n", b"\n")
            data = data[:-1].replace(b"\r", b"\n") + data[-1:]
        events = data.split(b"\n\n")
        self._buffer = events.pop()
        if len(self._buffer) > MAX_EVENT:
            raise ProtocolError(f"the stream has an event of over {MAX_EVENT} bytes")
        for event in events:
            before, after = self._before, self._after
            if (
                event.startswith(before)
                and event.endswith(after)
                and is_plain(event, len(before), len(event) - len(after))
            ):
                self.chunks += 1
            else:
                self._read_event(event)

    def close(self) -> None:
        """Reads a last event that has no blank line after it."""
        if self._buffer:
            self.feed(b"\n\n")

    def _read_event(self, event: bytes) -> None:
        lines = []
        failed = False
        for line in event.removeprefix(BYTE_ORDER_MARK).split(b"\n"):
            name, _, value = line.partition(b":")
            if name in (b"data", b"error"):
                lines.append(value)
            failed = failed or name == b"error" or (name == b"event" and value.strip() == b"error")
        text = b"\n".join(lines).strip().decode(errors="replace")
        if failed:
            raise ProtocolError(f"error in the stream: {text or event.decode(errors='replace')}")
        if text == "[DONE]":
            self.done = True
        elif text:
            try:
                token = self._read_chunk(json.loads(text), text)
            except (ValueError, TypeError, AttributeError, RecursionError):
                raise ProtocolError(f"the stream has an event that is not a chat chunk: {text}") from None
            if token:
                self.chunks += 1
                self._learn_shape(event, token)

    def _read_chunk(self, chunk: Any, text: str) -> str:
        """Returns the chunk's generated text."""
        if chunk.get("error") or chunk.get("object") == "error":
            raise ProtocolError(f"error in the stream: {text}")
        usage = chunk.get("usage")
        if usage:
            self.prompt_tokens = _count(usage.get("prompt_tokens"))
            self.completion_tokens = _count(usage.get("completion_tokens"))
        for choice in chunk.get("choices") or ():
            reason = choice.get("finish_reason")
            if reason:
                if not isinstance(reason, str) or reason in FAILED_FINISHES:
                    raise ProtocolError(f"the stream ended with the finish reason {reason}")
                self.finish_reason = reason
            delta = choice.get("delta") or {}
            for name in TEXT_FIELDS:
                if delta.get(name):
                    return str(delta[name])
        return ""

    def _learn_shape(self, event: bytes, token: str) -> None:
        self.smallest_chunk = min(self.smallest_chunk, len(event) - len(token))
        found = list(PLAIN_TEXT.finditer(event))
        if len(found) == 1 and found[0][1].decode(errors="replace") == token:
            self._before, self._after = event[: found[0].start(1)], event[found[0].end(1) :]


def _count(value: object) -> int:
    return int(value) if isinstance(value, (int, float)) and 0 < value < 2**31 else 0
