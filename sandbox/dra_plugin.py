"""The smallest DRA driver that a kubelet accepts: it registers, and reports every claim as prepared.

It speaks just enough gRPC. No header is decoded, because the methods on each socket can share one answer.
"""

import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

GPU_DRIVER = "gpu.nvidia.com"
IMEX_DRIVER = "compute-domain.nvidia.com"

DATA, HEADERS, SETTINGS, PING, WINDOW_UPDATE = 0, 1, 4, 6, 8
END_STREAM = ACK = 1
END_HEADERS = 4
PREFACE_SIZE = 24
MESSAGE_PREFIX_SIZE = 5
OK_HEADERS = b"\x88\x00\x0ccontent-type\x10application/grpc"
OK_TRAILERS = b"\x00\x0bgrpc-status\x010"

Answer = Callable[[bytes], bytes]


def encode_field(number: int, value: bytes) -> bytes:
    length, size = bytearray(), len(value)
    while size > 0x7F:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + value


def decode_fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The fields of a protobuf message that holds only strings and messages."""
    stream = iter(message)
    for tag in stream:
        size = 0
        for place, byte in enumerate(stream):
            size |= (byte & 0x7F) << 7 * place
            if byte < 0x80:
                break
        yield tag >> 3, bytes(next(stream) for _ in range(size))


def claims_done(request: bytes) -> bytes:
    """Prepare and unprepare both take claims (field 2 is the uid) and return a map of uid to an empty result."""
    uids = (dict(decode_fields(claim))[2] for _, claim in decode_fields(request))
    return b"".join(encode_field(1, encode_field(1, uid) + encode_field(2, b"")) for uid in uids)


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


def _converse(connection: socket.socket, answer: Answer) -> None:
    with connection, connection.makefile("rb") as reader, suppress(OSError):
        reader.read(PREFACE_SIZE)
        connection.sendall(_frame(SETTINGS, 0, 0))
        requests: dict[int, bytes] = {}
        while header := reader.read(9):
            kind, flags, stream = struct.unpack(">BBI", header[3:])
            payload = reader.read(int.from_bytes(header[:3]))
            if kind in (SETTINGS, PING) and not flags & ACK:
                connection.sendall(_frame(kind, ACK, 0, payload if kind == PING else b""))
            if kind != DATA:
                continue
            if payload:
                connection.sendall(_frame(WINDOW_UPDATE, 0, 0, len(payload).to_bytes(4)))
            requests[stream] = requests.get(stream, b"") + payload
            if flags & END_STREAM:
                message = answer(requests.pop(stream)[MESSAGE_PREFIX_SIZE:])
                connection.sendall(
                    _frame(HEADERS, END_HEADERS, stream, OK_HEADERS)
                    + _frame(DATA, 0, stream, len(message).to_bytes(MESSAGE_PREFIX_SIZE) + message)
                    + _frame(HEADERS, END_HEADERS | END_STREAM, stream, OK_TRAILERS)
                )


def _listen(path: Path, answer: Answer) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    listener = socket.create_server(str(path), family=socket.AF_UNIX)

    def accept() -> None:
        while True:
            threading.Thread(target=_converse, args=(listener.accept()[0], answer), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def serve(driver: str, kubelet_root: Path) -> None:
    """Serve in background threads."""
    endpoint = kubelet_root / "plugins" / driver / "dra.sock"
    facts = ("DRAPlugin", driver, str(endpoint), "v1.DRAPlugin")
    plugin_info = b"".join(encode_field(number, fact.encode()) for number, fact in enumerate(facts, 1))
    _listen(endpoint, claims_done)
    _listen(kubelet_root / "plugins_registry" / f"{driver}.sock", lambda _: plugin_info)
