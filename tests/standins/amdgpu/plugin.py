"""AMD's device plugin on the synthetic sysfs at /srv/sys, with the habits of the real one.

It looks for the driver and the kubelet once, and stays alive and idle if either is missing. It ignores all that
follows a bare word, and exits 1 when the kubelet goes away. With ``-pulse``, the devices listed in /srv/sys/unhealthy
are reported as such.
"""

import json
import os
import re
import signal
import sys
import threading
from pathlib import Path

SYSFS = Path("/srv/sys")
SOCKETS = Path("/var/lib/kubelet/device-plugins")
USAGE = json.loads(Path(__file__).with_name("recorded.json").read_text())["plugin_usage"]


def parse(arguments):
    flags = {}
    for argument in arguments:
        if not argument.startswith("-"):
            break
        name, _, value = argument.lstrip("-").partition("=")
        if not re.search(rf"^  -{re.escape(name)}\b", USAGE, re.MULTILINE):
            print(USAGE if name == "h" else f"flag provided but not defined: -{name}", file=sys.stderr)
            sys.exit(0 if name == "h" else 2)
        flags[name] = value
    return flags


def resources(strategy):
    found = {}
    devices = json.loads((SYSFS / "devices.json").read_text())
    if strategy == "single" and len(set(devices.values()) - {"plain"}) > 1:
        sys.exit("unlike partition modes need the mixed strategy")
    for device, mode in devices.items():
        found.setdefault("gpu" if strategy == "single" or mode == "plain" else mode, []).append(device)
    return found


def offer(name, devices, unhealthy):
    import grpc  # Not at the top, so that -h is quick.

    from . import wire

    def list_and_watch(_request, context):
        context.add_callback(lambda: os._exit(1))
        health = {device: "Unhealthy" if device in unhealthy else "Healthy" for device in devices}
        yield wire.encode(*((1, wire.encode((1, device), (2, health[device]))) for device in devices))
        threading.Event().wait()

    method = grpc.unary_stream_rpc_method_handler(list_and_watch)
    request = wire.encode((1, "v1beta1"), (2, f"amd.com_{name}"), (3, f"amd.com/{name}"))
    with wire.connect(SOCKETS / "kubelet.sock") as channel:
        # Behind a dead kubelet's socket, the real one starts over when the next kubelet makes it anew.
        grpc.channel_ready_future(channel).result()
        server = wire.serve(SOCKETS / f"amd.com_{name}", "v1beta1.DevicePlugin", ListAndWatch=method)
        channel.unary_unary("/v1beta1.Registration/Register")(request)
    return server


def main():
    flags = parse(sys.argv[1:])
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    listed = SYSFS / "unhealthy"
    unhealthy = listed.read_text().split() if int(flags.get("pulse", 0)) and listed.exists() else []
    servers = []
    if (SYSFS / "class/kfd").exists() and SOCKETS.exists():
        for name, devices in resources(flags.get("resource_naming_strategy", "single")).items():
            servers.append(offer(name, devices, unhealthy))
    threading.Event().wait()


if __name__ == "__main__":
    main()
