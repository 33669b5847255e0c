"""TLS in memory, so that the socket under it keeps its timestamps and its wake-up threshold."""

from __future__ import annotations

import ssl

RECORD_SIZE = 16_384


class Tls:
    def __init__(self, context: ssl.SSLContext, host: str) -> None:
        self.handshaking = True
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._session = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self._request = b""

    def encrypt(self, request: bytes) -> bytes:
        """The bytes to send now. A request waits here until the handshake is over."""
        self._request = request
        self._advance()
        return self._outgoing.read()

    def decrypt(self, data: bytes) -> tuple[bytes, bytes, bool]:
        """The plain text, the bytes to send in answer, and whether the peer closed the session."""
        self._incoming.write(data)
        self._advance()
        pieces = []
        closed = False
        while not self.handshaking and not closed:
            try:
                pieces.append(self._session.read(RECORD_SIZE))
            except ssl.SSLWantReadError:
                break
            closed = not pieces[-1]
        return b"".join(pieces), self._outgoing.read(), closed

    def _advance(self) -> None:
        if self.handshaking:
            try:
                self._session.do_handshake()
            except ssl.SSLWantReadError:
                return
            self.handshaking = False
        if self._request:
            self._session.write(self._request)
            self._request = b""
