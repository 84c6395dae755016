# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Just enough HTTP/2 and protobuf for one gRPC call with an empty request, so that a host needs no gRPC library."""

import contextlib
import socket
import struct
import time
from typing import Iterator, List, Tuple

from ..errors import HpcError

DATA, HEADERS, RST_STREAM, SETTINGS, PING, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
END_STREAM = ACK = 0x1
END_HEADERS, PADDED = 0x4, 0x8
INITIAL_WINDOW_SIZE = 0x4
STREAM = 1
# gRPC's own default limit. The whole of it is granted at the start, so no flow control is needed later.
MAX_REPLY_BYTES = 4 * 1024 * 1024

VARINT, LENGTH_DELIMITED = 0, 2
FIXED_WIDTHS = {1: 8, 5: 4}
NOT_PROTOBUF = "its reply is not valid protobuf"


def call(connection: socket.socket, method: str, seconds: float) -> bytes:
    """Call a unary method, and return the protobuf message of its reply."""
    deadline = time.monotonic() + seconds
    connection.sendall(_request(method))
    body = bytearray()
    for kind, flags, payload in _frames(connection, deadline):
        if kind in (SETTINGS, PING) and not flags & ACK:
            with contextlib.suppress(ConnectionError):  # The reply may be complete already, and waiting to be read.
                connection.sendall(_frame(kind, ACK, 0, payload if kind == PING else b""))
        elif kind in (RST_STREAM, GOAWAY):
            raise HpcError("it broke off the call")
        elif kind == DATA:
            body += payload[1 : len(payload) - payload[0]] if flags & PADDED and payload else payload
        if kind in (DATA, HEADERS) and flags & END_STREAM:
            return _message(bytes(body))
    raise HpcError("it closed the connection before its reply was complete")


def _request(method: str) -> bytes:
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": method,
        ":authority": "localhost",
        "content-type": "application/grpc",
        "te": "trailers",
    }
    # HPACK literals that are not indexed: a zero, then name and value, each after its length (under 127).
    block = "".join(f"\0{len(name):c}{name}{len(value):c}{value}" for name, value in headers.items())
    return (
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        + _frame(SETTINGS, 0, 0, struct.pack(">HI", INITIAL_WINDOW_SIZE, MAX_REPLY_BYTES))
        + _frame(WINDOW_UPDATE, 0, 0, struct.pack(">I", MAX_REPLY_BYTES))
        + _frame(HEADERS, END_HEADERS, STREAM, block.encode("ascii"))
        + _frame(DATA, END_STREAM, STREAM, bytes(5))
    )


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def _frames(connection: socket.socket, deadline: float) -> Iterator[Tuple[int, int, bytes]]:
    """Yield the kind, flags and payload of each frame, until the other side closes."""
    pending = bytearray()
    received = 0
    while received <= MAX_REPLY_BYTES:
        remaining = deadline - time.monotonic()
        if remaining <= 0:
            raise socket.timeout("timed out")
        connection.settimeout(remaining)
        chunk = connection.recv(65536)
        if not chunk:
            return
        received += len(chunk)
        pending += chunk
        while len(pending) >= 9 + int.from_bytes(pending[:3], "big"):
            end = 9 + int.from_bytes(pending[:3], "big")
            yield pending[3], pending[4], bytes(pending[9:end])
            del pending[:end]
    raise HpcError(f"its reply is longer than {MAX_REPLY_BYTES} bytes")


def _message(body: bytes) -> bytes:
    # A unary call that fails has a status and no message, so the compressed trailers need not be read.
    if not body:
        raise HpcError("it refused the call, as it does when it is overloaded or older than 1.23")
    if body[:5] != struct.pack(">BI", 0, max(len(body) - 5, 0)):
        raise HpcError("its reply is not one plain gRPC message")
    return body[5:]


def field(message: bytes, number: int) -> List[bytes]:
    """Return each value of a protobuf field that holds strings or messages. Other fields are passed over."""
    values = []
    position = 0
    while position < len(message):
        key, position = _varint(message, position)
        wire_type = key & 0x7
        if wire_type == VARINT:
            position = _varint(message, position)[1]
        elif wire_type == LENGTH_DELIMITED:
            length, start = _varint(message, position)
            position = start + length
            if key >> 3 == number:
                values.append(message[start:position])
        elif wire_type in FIXED_WIDTHS:
            position += FIXED_WIDTHS[wire_type]
        else:
            raise HpcError(NOT_PROTOBUF)
    if position > len(message):
        raise HpcError(NOT_PROTOBUF)
    return values


def _varint(message: bytes, start: int) -> Tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[start : start + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise HpcError(NOT_PROTOBUF)
