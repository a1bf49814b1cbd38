"""The frames of lib/eval/protocol.h. Between the server and the worker, each is one packet with no length."""

from __future__ import annotations

import socket
import struct
from collections.abc import Iterator

HEADER = struct.Struct("!cH")
BODY_LIMIT = 65535

READY, CODE, RUN = b"r", b"c", b"g"
STDOUT, STDERR, VALUE, TRACEBACK, IMAGE, END = b"o", b"e", b"v", b"t", b"i", b"x"
# Only the worker sends this, when its cell can be interrupted.
BEGUN = b"b"


def pieces(data: bytes) -> Iterator[bytes]:
    """Yields at least one piece, and each fits in a frame."""
    for start in range(0, len(data) or 1, BODY_LIMIT):
        yield data[start : start + BODY_LIMIT]


def fields(**values: object) -> bytes:
    return "".join(f"{key}={value}\0" for key, value in values.items()).encode()


def receive(stream: socket.socket) -> tuple[bytes, bytes]:
    kind, size = HEADER.unpack(receive_exactly(stream, HEADER.size))
    return kind, receive_exactly(stream, size)


def receive_exactly(stream: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        more = stream.recv(size - len(data))
        if not more:
            raise ConnectionResetError
        data += more
    return data
