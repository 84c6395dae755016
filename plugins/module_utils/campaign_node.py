# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a campaign asks of a host itself: whether it is the node meant, needs a reboot, or knows the test's user."""

import glob
import os
import socket
from typing import Any, Dict

from . import commands, hostlist, runtime, values
from .errors import Findings, HpcError

Json = Dict[str, Any]
#: What needs-restarting exits with when a reboot is due.
REBOOT_IS_DUE = 1


def arrive(request: Json) -> Json:
    """An inventory name may lead to another machine than the scheduler's node of that name, and that one has jobs."""
    own = hostlist.short_name(os.uname().nodename).lower()
    names = {hostlist.short_name(name).lower() for name in request["names"]}
    if runtime.boot_id() == request["control_node"]:
        raise HpcError("this is the machine that runs Ansible. Leave it out with --limit")
    if own not in names and not any(map(_is_here, request["names"])):
        raise HpcError(f"the inventory's name leads to {own}, which is not the scheduler's node {request['names'][0]}")
    return {}


def check_user(name: str) -> None:
    findings = Findings()
    if name:
        values.user_id(name, "maintenance_test_user", findings)
    findings.refuse_if_faulty()


def _is_here(name: str) -> bool:
    try:
        family, kind, _protocol, _name, address = socket.getaddrinfo(name, 0, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, kind) as probe:
            probe.bind(address)
    except (OSError, UnicodeError):
        return False
    return True


def needs_reboot(_request: Json) -> Json:
    return {"needed": _needs_reboot()}


def _needs_reboot() -> bool:
    """Debian sets its flag for a new kernel only if unattended-upgrades is installed, so the kernels are compared."""
    kernels = [path[len("/boot/vmlinuz-") :] for path in glob.glob("/boot/vmlinuz-*") if "rescue" not in path]
    if os.path.exists("/run/reboot-required"):
        return True
    if any(values.version_key(each) > values.version_key(os.uname().release) for each in kernels):
        return True
    program = commands.find("needs-restarting")
    return bool(program) and commands.run([str(program), "-r"], seconds=300).rc == REBOOT_IS_DUE
