"""One request and its reply: when things happened, and whether it succeeded."""

from __future__ import annotations

from enum import Enum

from .chat import ChatStream
from .framing import ProtocolError, Response

MAX_KEPT_BODY = 1024 * 1024


class Fault(Enum):
    REPLY = "the server answered badly"
    NOT_A_STREAM = "the server does not speak the protocol"
    UNREACHABLE = "no connection"
    TLS = "TLS was refused"
    STALL = "no progress"


class Exchange:
    """Times are seconds on the monotonic clock."""

    __slots__ = (
        "body",
        "doubt",
        "end",
        "failure",
        "fault",
        "first",
        "heard",
        "last",
        "limit",
        "response",
        "start",
        "stream",
        "wait",
    )

    def __init__(self, limit: int, start: float, wait: float) -> None:
        self.limit = limit  # output tokens asked for
        self.start = start
        self.wait = wait  # how long the generator left the slot empty before this request
        self.first = 0.0  # the first chunk with text
        self.last = start  # the latest one
        self.end = start
        self.doubt = 0.0  # at most this much of the TTFT is the generator's own delay
        self.heard = False
        self.response = Response()
        self.stream = ChatStream()
        self.body = b""  # kept until the reply proves to be a stream
        self.fault: Fault | None = None
        self.failure = ""  # may hold secrets that the server echoed

    @property
    def tokens(self) -> int:
        return self.stream.completion_tokens or self.stream.chunks

    def fail(self, fault: Fault, failure: str) -> None:
        self.fault, self.failure = fault, failure

    def receive(self, data: bytes, arrived: float, closed: bool) -> bool:
        """Returns whether the exchange is over."""
        response, stream = self.response, self.stream
        chunks = stream.chunks
        self.end = arrived
        self.heard = self.heard or bool(data)
        try:
            body = response.feed(data)
            if closed:
                response.connection_closed()
            if response.status == 200:
                stream.feed(body)
                if response.complete:
                    stream.close()
        except ProtocolError as error:
            self.fail(Fault.REPLY if response.status else Fault.NOT_A_STREAM, str(error))
            return True
        if stream.chunks > chunks:
            self.first = self.first or arrived
            self.last = arrived
            self.body = b""
            if stream.chunks > 4 * self.limit + 1000:
                self.fail(Fault.REPLY, f"the stream ran far past the limit of {self.limit} tokens")
                return True
        elif not chunks:
            self.body += body
        over = response.complete or closed or (stream.done and not response.reusable) or len(self.body) > MAX_KEPT_BODY
        if over:
            self.conclude()
        return over

    def conclude(self) -> None:
        response, stream = self.response, self.stream
        if not response.status:
            self.fail(Fault.REPLY, "the server closed the connection without a reply")
        elif 300 <= response.status < 400:
            self.fail(Fault.REPLY, f"HTTP {response.status}: a redirect, which is not followed; give the final URL")
        elif response.status != 200:
            self.fail(Fault.REPLY, f"HTTP {response.status}: {self.body.decode(errors='replace') or 'no body'}")
        elif not stream.chunks:
            if b"event-stream" in response.headers.get(b"content-type", b"") or not response.complete:
                self.fail(Fault.REPLY, "the stream ended without any text")
            else:
                self.fail(Fault.NOT_A_STREAM, f"the reply is not a stream: {self.body.decode(errors='replace')}")
        elif not self._finished():
            self.fail(Fault.REPLY, "the stream ended unfinished")

    def _finished(self) -> bool:
        if self.stream.finish_reason:
            return self.stream.done or self.response.complete
        # Proxies add [DONE] to a stream whose source died, so alone it vouches only for a full-length one.
        return self.stream.done and self.tokens >= self.limit
