"""A non-blocking connection, plain or TLS, that knows when its bytes really arrived."""

from __future__ import annotations

import contextlib
import errno
import os
import socket
import struct
import sys
import time
from typing import TYPE_CHECKING

from .target import Address, Target

if TYPE_CHECKING:
    from .tls import Tls

SO_TIMESTAMPNS = 35  # Linux; the socket module has no name for it
TIMESPEC = struct.Struct("@ll")
STAMP_SPACE = socket.CMSG_SPACE(TIMESPEC.size)
READ_SIZE = 65_536


class Wire:
    __slots__ = ("_tls", "_unsent", "connecting", "requests", "socket", "wake_bytes")

    def __init__(self, target: Target, address: Address) -> None:
        self.connecting = True
        self.requests = 0
        self.wake_bytes = 1
        self._unsent = b""
        self._tls: Tls | None = None
        if target.tls is not None:
            from . import tls  # imports ssl

            self._tls = tls.Tls(target.tls, target.host)
        self.socket = socket.socket(address.family, socket.SOCK_STREAM)
        self.socket.setblocking(False)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # a sandboxed kernel may lack it
                self.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        code = self.socket.connect_ex(address.sockaddr)
        if code not in (0, errno.EINPROGRESS):
            self.socket.close()
            raise OSError(code, os.strerror(code))

    @property
    def wants_to_write(self) -> bool:
        return self.connecting or bool(self._unsent)

    @property
    def handshaking(self) -> bool:
        return self._tls is not None and self._tls.handshaking

    def pending_error(self) -> int:
        return self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)

    def send(self, request: bytes) -> None:
        self.requests += 1
        self._unsent += self._tls.encrypt(request) if self._tls else request
        if not self.connecting:
            self.flush()

    def flush(self) -> None:
        if self.connecting:
            code = self.pending_error()
            if code:
                raise OSError(code, os.strerror(code))
        try:
            self._unsent = self._unsent[self.socket.send(self._unsent) :]
        except BlockingIOError:
            return
        self.connecting = False

    def receive(self) -> tuple[bytes, float | None, bool]:
        """The data, how many seconds ago the kernel got the last of it (if it says), and whether the peer closed."""
        data, ancillary, _, _ = self.socket.recvmsg(READ_SIZE, STAMP_SPACE)
        age = None
        if ancillary:
            seconds, nanoseconds = TIMESPEC.unpack(ancillary[0][2])
            age = max(0.0, time.time() - seconds - nanoseconds * 1e-9)
        closed = not data
        if self._tls and data:
            data, answer, closed = self._tls.decrypt(data)
            self._unsent += answer
            if answer:
                self.flush()
        return data, age, closed

    def wake_after(self, size: int) -> None:
        """Has the socket count as readable only once it holds `size` bytes, or has closed."""
        if size != self.wake_bytes:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, size)
            self.wake_bytes = size
