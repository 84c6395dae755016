"""The kubelet's device manager and pod-resources API. Usage: python3 -m tests.standins.amdgpu.kubelet.

Like kubelet 1.34, it deletes the plugins' sockets when it starts, and reports a plugin's healthy devices only for as
long as its ListAndWatch stream lasts.
"""

import contextlib
import threading
from pathlib import Path

import grpc

from . import wire

NUMA_NODE_0 = wire.encode((1, b""))


def allocatable_response(resources):
    entries = [((1, name), (2, device), (3, NUMA_NODE_0)) for name, devices in resources.items() for device in devices]
    return wire.encode(*((1, wire.encode(*entry)) for entry in entries))


def serve_pod_resources(root, handler):
    (root / "pod-resources").mkdir(parents=True, exist_ok=True, mode=0o750)
    method = grpc.unary_unary_rpc_method_handler(handler)
    return wire.serve(root / "pod-resources/kubelet.sock", "v1.PodResourcesLister", GetAllocatableResources=method)


class DeviceManager:
    def __init__(self, directory):
        self.directory = directory
        #: The devices of each resource's latest stream. One that ends late cannot take away its successor's.
        self.streams = {}

    def serve(self):
        self.directory.mkdir(parents=True, exist_ok=True)
        for path in self.directory.iterdir():
            path.unlink()
        method = grpc.unary_unary_rpc_method_handler(self.register)
        return wire.serve(self.directory / "kubelet.sock", "v1beta1.Registration", Register=method)

    def register(self, request, _context):
        fields = dict(wire.decode(request))
        threading.Thread(target=self.watch, args=(fields[2].decode(), fields[3].decode()), daemon=True).start()
        return b""

    def watch(self, endpoint, resource):
        self.streams[resource] = healthy = []
        with wire.connect(self.directory / endpoint) as channel, contextlib.suppress(grpc.RpcError):
            for response in channel.unary_stream("/v1beta1.DevicePlugin/ListAndWatch")(b""):
                devices = [dict(wire.decode(device)) for _, device in wire.decode(response)]
                healthy[:] = [device[1] for device in devices if device[2] == b"Healthy"]
        healthy.clear()


def main():
    root = Path("/var/lib/kubelet")
    manager = DeviceManager(root / "device-plugins")
    servers = [manager.serve(), serve_pod_resources(root, lambda *_: allocatable_response(dict(manager.streams)))]
    servers[0].wait_for_termination()


if __name__ == "__main__":
    main()
