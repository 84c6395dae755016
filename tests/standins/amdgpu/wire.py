"""What both stand-ins need of gRPC. Their messages hold only strings and messages, each shorter than 128 bytes."""

from concurrent.futures import ThreadPoolExecutor

import grpc


def encode(*fields):
    """Encode ``(number, text or bytes)`` pairs as protobuf."""
    pairs = [(number, value.encode() if isinstance(value, str) else value) for number, value in fields]
    return b"".join(bytes([number << 3 | 2, len(value)]) + value for number, value in pairs)


def decode(message):
    fields = []
    while message:
        end = 2 + message[1]
        fields.append((message[0] >> 3, message[2:end]))
        message = message[end:]
    return fields


def serve(path, service, **methods):
    """Start a server on a Unix socket. Its handlers take and return bytes."""
    path.unlink(missing_ok=True)
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler(service, methods)])
    server.add_insecure_port(f"unix:{path}")
    server.start()
    return server


def connect(path):
    return grpc.insecure_channel(f"unix:{path}", [("grpc.use_local_subchannel_pool", 1)])
