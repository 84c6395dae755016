# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Planning what the plugin needs of the host: amdgpu loaded now and at boot, and access to the device nodes."""

import os
import re
import stat
from functools import partial
from typing import Any, Dict, Mapping, NamedTuple, Optional

from .. import commands, files, values
from ..change import Plan, Step
from ..errors import Findings
from . import sysfs

MODULES_FILE = "/etc/modules-load.d/amd-k8s-device-plugin.conf"
# After the distribution's 50-udev-default.rules and ROCm's 70-amdgpu.rules.
RULES_FILE = "/etc/udev/rules.d/90-amd-k8s-device-plugin.rules"
KFD_NODE = "/dev/kfd"
HEADER = "# Managed by Ansible (batchyard.hpc.gpu_driver).\n"
# A partition's render node hangs on a platform device, and not on the card that amdgpu drives.
MATCHES = (
    'SUBSYSTEM=="kfd", KERNEL=="kfd"',
    'SUBSYSTEM=="drm", KERNEL=="renderD*", DRIVERS=="amdgpu"',
    'SUBSYSTEM=="drm", KERNEL=="renderD*", KERNELS=="amdgpu_xcp_*"',
)
# Eight large GPUs take minutes to initialise.
LOAD_SECONDS = 600


class Access(NamedTuple):
    """Who may open the device nodes. None leaves the distribution's choice."""

    mode: Optional[int] = None
    group: Optional[str] = None


def declare(params: Mapping[str, Any], findings: Findings, prefix: str = "") -> Access:
    """Validate ``device_mode`` and ``device_group``. Needs no host."""
    mode, group = (params.get(name) for name in ("device_mode", "device_group"))
    group = None if group in (None, "") else str(group).strip()
    if group is not None and not re.fullmatch(r"\w[\w.@-]*", group):
        findings.fault(f"{prefix}device_group", f"expected a group's name or number, got {group!r}")
    return Access(None if mode in (None, "") else _mode(mode, f"{prefix}device_mode", findings), group)


def _mode(value: Any, place: str, findings: Findings) -> int:
    """YAML reads an unquoted 0660 as the right number, but 660 as another."""
    mode = int(value, 8) if isinstance(value, str) and re.fullmatch(r"\s*(0o?)?[0-7]{3}\s*", value) else value
    if isinstance(mode, int) and mode & 0o600 == 0o600 and not mode & ~0o666:
        return mode
    findings.fault(place, f'expected a mode to read and write with, in quotes, such as "0660" or "0666"; got {value!r}')
    return 0


def plan(params: Dict[str, Any], findings: Findings) -> Plan:
    present = params["state"] == "present"
    access = declare(params, findings) if present else Access()
    root = values.absolute_path(params["sysfs_root"], "sysfs_root", findings)
    findings.refuse_if_faulty()
    gid = _group_id(access.group, findings)
    load = present and params["load"]

    result = Plan()
    _plan_file(result, RULES_FILE, _rules(access), findings)
    _plan_file(result, MODULES_FILE, "amdgpu\n" if load else "", findings)
    # udev reads new rules by itself, but applies them only to nodes that appear later.
    render_nodes = [f"/dev/dri/{gpu.render_node}" for gpu in sysfs.discover(root) if gpu.render_node]
    for path in filter(os.path.exists, [KFD_NODE, *render_nodes]):
        _plan_node(result, path, access.mode, gid)
    result.result["gid"] = _kfd_gid() if access.group is None else gid
    # With no systemd running this is an image being built, on some other machine's kernel.
    if load and not os.path.isdir(os.path.join(root, "module/amdgpu")) and os.path.isdir("/run/systemd/system"):
        result.changes.append("the amdgpu driver is not loaded")
        result.steps.append(Step("load the amdgpu driver", partial(_load, result, gid)))
    return result


def _group_id(group: Optional[str], findings: Findings) -> Optional[int]:
    """None also for a group that does not exist, which only a preview gets past."""
    warnings = len(findings.warnings)
    gid = None if group is None else values.group_id(group, "device_group", findings)
    return gid if len(findings.warnings) == warnings else None


def _rules(access: Access) -> str:
    settings = "" if access.group is None else f', GROUP="{access.group}"'
    settings += "" if access.mode is None else f', MODE="{access.mode:04o}"'
    return "".join(f"{match}{settings}\n" for match in MATCHES) if settings else ""


def _plan_file(result: Plan, path: str, text: str, findings: Findings) -> None:
    if text:
        files.plan_path(result, path, files.Entry(files.FILE, (HEADER + text).encode("utf-8"), 0o644), "", findings)
    else:
        files.plan_entry(result, path, files.read(path), None)


def _plan_node(result: Plan, path: str, mode: Optional[int], gid: Optional[int]) -> None:
    info = os.stat(path)
    before = (stat.S_IMODE(info.st_mode), info.st_gid)
    after = (before[0] if mode is None else mode, before[1] if gid is None else gid)
    if before != after:
        result.show(path, *("mode {:04o}, group {}\n".format(*each) for each in (before, after)))
        do, undo = (partial(_set_access, path, *each) for each in (after, before))
        result.steps.append(Step(f"set the mode and group of {path}", do, undo))


def _set_access(path: str, mode: int, gid: int) -> None:
    os.chown(path, -1, gid)
    os.chmod(path, mode)


def _load(result: Plan, gid: Optional[int]) -> None:
    commands.check([commands.find("modprobe") or "modprobe", "amdgpu"], seconds=LOAD_SECONDS)
    udevadm = commands.find("udevadm")
    if udevadm and gid is None:
        commands.run([udevadm, "settle", "--timeout=30"])
        result.result["gid"] = _kfd_gid()


def _kfd_gid() -> Optional[int]:
    return os.stat(KFD_NODE).st_gid if os.path.exists(KFD_NODE) else None
