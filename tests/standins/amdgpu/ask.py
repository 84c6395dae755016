"""Print the kubelet's devices, asked with grpcio and not with our client. Usage: ask COUNT, the number to wait for."""

import contextlib
import json
import sys
import time

import grpc

from . import wire


def devices():
    found = {}
    with wire.connect("/var/lib/kubelet/pod-resources/kubelet.sock") as channel, contextlib.suppress(grpc.RpcError):
        for _, entry in wire.decode(channel.unary_unary("/v1.PodResourcesLister/GetAllocatableResources")(b"")):
            fields = dict(wire.decode(entry))
            found.setdefault(fields[1].decode(), []).append(fields[2].decode())
    return {name: sorted(ids) for name, ids in found.items()}


if __name__ == "__main__":
    deadline = time.monotonic() + 60
    while sum(map(len, (found := devices()).values())) != int(sys.argv[1]) and time.monotonic() < deadline:
        time.sleep(0.1)
    print(json.dumps(found))
