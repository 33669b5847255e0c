"""Reads one HTTP/1.x response, from pieces of any size."""

from __future__ import annotations

import re

MAX_HEAD = 65_536
END_OF_HEAD = re.compile(rb"\n\r?\n")
STATUS_LINE = re.compile(rb"HTTP/1\.([01]) ([1-9]\d\d)(?: |\r?$)")
CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r\n")
BODILESS = (204, 304)


class ProtocolError(Exception):
    """The server's reply cannot be read."""


class Response:
    __slots__ = ("_buffer", "_chunked", "_in_trailers", "_remaining", "complete", "headers", "reusable", "status")

    def __init__(self) -> None:
        self.status = 0
        self.headers: dict[bytes, bytes] = {}
        self.complete = False
        self.reusable = False
        self._buffer = b""
        self._chunked = False
        self._in_trailers = False
        # What is left of the body, or of the chunk and its CRLF. None: the body ends when the connection does.
        self._remaining: int | None = 0

    def feed(self, data: bytes) -> bytes:
        """Returns the bytes of the body that `data` adds."""
        if self._buffer:
            data, self._buffer = self._buffer + data, b""
        while not self.status:
            if not b"HTTP/1.".startswith(data[:7]):
                raise ProtocolError("the reply is not HTTP/1.x")
            end = END_OF_HEAD.search(data)
            if end is None:
                self._hold(data)
                return b""
            self._read_head(data[: end.start()])
            data = data[end.end() :]
        if self._chunked:
            return self._dechunk(data)
        if self._remaining is None:
            return data
        body = data[: self._remaining]
        self._remaining -= len(body)
        if not self._remaining:
            self._finish(surplus=len(data) > len(body))
        return body

    def connection_closed(self) -> None:
        self.reusable = False
        if self._remaining is None:
            self.complete = True

    def _hold(self, data: bytes) -> None:
        if len(data) > MAX_HEAD:
            raise ProtocolError(f"the reply has over {MAX_HEAD} bytes of headers")
        self._buffer = data

    def _finish(self, surplus: bool) -> None:
        self.complete = True
        if surplus:
            self.reusable = False

    def _read_head(self, head: bytes) -> None:
        first, *lines = head.split(b"\n")
        match = STATUS_LINE.match(first)
        if match is None:
            raise ProtocolError("the reply has a malformed status line")
        status = int(match[2])
        if status < 200:
            return
        headers = self.headers
        for line in lines:
            name, _, value = line.partition(b":")
            name, value = name.lower(), value.strip()
            headers[name] = value if headers.get(name, value) == value else headers[name] + b"," + value
        self.status = status
        self.reusable = match[1] == b"1" and b"close" not in headers.get(b"connection", b"").lower()
        if status in BODILESS:
            return
        if b"transfer-encoding" in headers:
            if headers[b"transfer-encoding"].lower() != b"chunked":
                raise ProtocolError("the reply has a transfer encoding other than chunked")
            self._chunked = True
        elif b"content-length" in headers:
            length = headers[b"content-length"]
            if not length.isdigit() or len(length) > 18:
                raise ProtocolError("the reply has a malformed Content-Length")
            self._remaining = int(length)
        else:
            self._remaining = None
            self.reusable = False

    def _dechunk(self, data: bytes) -> bytes:
        pieces = []
        position, end, remaining = 0, len(data), self._remaining
        while position < end and not self._in_trailers:
            if not remaining:
                size = CHUNK_SIZE.match(data, position)
                if size is None:
                    if data.find(b"\n", position) >= 0:
                        raise ProtocolError("the reply has a malformed chunk size")
                    break
                position, remaining = size.end(), int(size[1], 16) + 2
                if remaining == 2:
                    self._in_trailers = True
                    break
            stop = position + remaining - 2
            pieces.append(data[position:stop])
            if stop + 2 > end:
                taken = min(stop, end) - position
                position, remaining = position + taken, remaining - taken
                break
            if not data.startswith(b"\r\n", stop):
                raise ProtocolError("the reply has a chunk that is longer than its size")
            position, remaining = stop + 2, 0
        self._remaining = remaining
        if self._in_trailers:
            self._skip_trailers(data[position:])
        elif position < end:
            self._hold(data[position:])
        return b"".join(pieces)

    def _skip_trailers(self, data: bytes) -> None:
        end = END_OF_HEAD.search(b"\n" + data)
        if end is None:
            self._hold(data)
        else:
            self._finish(surplus=end.end() <= len(data))
