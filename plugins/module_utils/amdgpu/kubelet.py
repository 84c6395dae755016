# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Asking the kubelet which AMD devices it can hand out.

Only its pod-resources API tells. The unit is active, the plugin's socket file is there and the kubelet's checkpoint
lists the devices also when nothing is registered.
"""

import os
import socket
import time
from typing import Callable, Dict, Set

from ..errors import HpcError
from . import rpc
from .sysfs import NAMESPACE, Resources

METHOD = "/v1.PodResourcesLister/GetAllocatableResources"
CALL_SECONDS = 10
POLL_SECONDS = 0.25
LISTED_DEVICES = 8


class NoAnswer(HpcError):
    """The kubelet is not there, or gave no usable reply."""


def allocatable(directory: str) -> Resources:
    """The healthy devices, in use or not, of the kubelet whose root directory this is."""
    path = os.path.join(directory, "pod-resources/kubelet.sock")
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(CALL_SECONDS)
            connection.connect(path)
            return parse(rpc.call(connection, METHOD, CALL_SECONDS))
    except (FileNotFoundError, ConnectionRefusedError) as error:
        raise NoAnswer(f"the kubelet is not running: nothing listens at {path}") from error
    except (OSError, HpcError) as error:
        raise NoAnswer(f"the kubelet does not answer at {path}: {error}") from error


def parse(message: bytes) -> Resources:
    """Read an AllocatableResourcesResponse, which repeats a device for each NUMA node that it is on."""
    found: Dict[str, Set[str]] = {}
    for entry in rpc.field(message, 1):
        name = b"".join(rpc.field(entry, 1)).decode("utf-8", "replace")
        if name.startswith(NAMESPACE):
            found.setdefault(name, set()).update(each.decode("utf-8", "replace") for each in rpc.field(entry, 2))
    return {name: sorted(ids) for name, ids in found.items() if ids}


def poll(directory: str, seconds: float, done: Callable[[Resources], bool] = lambda found: True) -> Resources:
    """Ask until the answer will do or the time is up, and return the last answer. If that was none, raise NoAnswer."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            found = allocatable(directory)
            if done(found) or time.monotonic() >= deadline:
                return found
        except NoAnswer:
            if time.monotonic() >= deadline:
                raise
        time.sleep(POLL_SECONDS)


def counts(resources: Resources) -> Dict[str, int]:
    return {name: len(ids) for name, ids in sorted(resources.items())}


def device_ids(resources: Resources) -> Set[str]:
    return {each for ids in resources.values() for each in ids}


def shortfall(found: Resources, expected: Resources) -> str:
    """Say how the kubelet's devices differ from the expected ones."""

    def summary(resources: Resources) -> str:
        return ", ".join(f"{count} {name}" for name, count in counts(resources).items()) or "no AMD device"

    missing = sorted(device_ids(expected) - device_ids(found)) if found else []
    listed = ", ".join(missing[:LISTED_DEVICES]) + (", ..." if len(missing) > LISTED_DEVICES else "")
    detail = f" (missing or unhealthy: {listed})" if missing else ""
    if any(each.startswith("amdgpu_xcp.") for each in missing):
        detail += "; this driver names partitions with a dot, which takes a plugin that looks for such names"
    return f"the kubelet reports {summary(found)} instead of {summary(expected)}{detail}"
