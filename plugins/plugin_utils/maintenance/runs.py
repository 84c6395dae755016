# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A run's name, which tells a later run on the same control node whether it has ended."""

import contextlib
import hashlib
import os

from ...module_utils import runtime


def boot_id() -> str:
    """Nothing, on a control node that is not Linux."""
    with contextlib.suppress(OSError):
        return runtime.boot_id()
    return ""


def _place() -> str:
    """Where a process id means the same. Two containers of one machine differ in their host names or namespaces."""
    processes = os.stat("/proc/self/ns/pid").st_ino if boot_id() else 0
    return hashlib.sha256(f"{os.uname().nodename} {processes} {boot_id()}".encode()).hexdigest()[:6]


def own() -> str:
    """Asked in a task, whose parent is ansible-playbook."""
    return f"{_place()}-{os.getppid()}"


def has_ended(run: str) -> bool:
    """Only if that is certain."""
    place, _sign, pid = run.partition("-")
    if place != _place() or not pid.isdigit():
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
