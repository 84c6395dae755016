# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Planning what the plugin needs of the host: amdgpu loaded now and at boot, and access to the device nodes."""

import glob
import os
import re
import stat
from functools import partial
from typing import Any, Dict, List, Mapping, NamedTuple, Optional

from .. import commands, files, values
from ..change import Plan, Step, apply
from ..errors import Findings, HpcError
from ..systemd import systemctl
from . import sysfs

MODULES_FILE = "/etc/modules-load.d/amd-k8s-device-plugin.conf"
# After the distribution's 50-udev-default.rules and ROCm's 70-amdgpu.rules.
RULES_FILE = "/etc/udev/rules.d/90-amd-k8s-device-plugin.rules"
KFD_NODE = "/dev/kfd"
MODPROBE_FILES = ("/etc/modprobe.d/*.conf", "/run/modprobe.d/*.conf", "/lib/modprobe.d/*.conf", "/proc/cmdline")
BLACKLISTED = re.compile(r"(?m)^[ \t]*blacklist[ \t]+amdgpu(?!\S)|^[^#\n]*\bmodprobe\.blacklist=(\S*,)?amdgpu\b")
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


def declare(params: Mapping[str, Any], findings: Findings) -> Access:
    """Validate ``device_mode`` and ``device_group``. Needs no host."""
    mode, group = (params.get(name) for name in ("device_mode", "device_group"))
    group = None if group in (None, "") else str(group).strip()
    if group is not None and not re.fullmatch(r"\w[\w.@-]*", group):
        findings.fault("device_group", f"expected a group's name or number, got {group!r}")
    mode = None if mode in (None, "") else values.mode(mode, "device_mode", findings)
    if mode is not None and mode >= 0 and (mode & 0o600 != 0o600 or mode & 0o111):
        findings.fault("device_mode", f'expected a mode to read and write with, such as "0660", got {mode:04o}')
    return Access(mode, group)


def plan(params: Dict[str, Any], findings: Findings) -> Plan:
    present = params["state"] == "present"
    access = declare(params, findings) if present else Access()
    root = values.absolute_path(params["sysfs_root"], "sysfs_root", findings)
    findings.refuse_if_faulty()
    gid = _group_id(access.group, findings)
    load = present and params["load"]

    planned = Plan()
    _plan_file(planned, RULES_FILE, _rules(access), findings)
    _plan_file(planned, MODULES_FILE, "amdgpu\n" if load else "", findings)
    for path in _blacklists() if load else []:
        findings.warn("load", f"{path} blacklists amdgpu, so systemd will not load it at boot")
    planned.result["gid"] = gid
    # With no systemd running this is an image being built, on some other machine's kernel and devices.
    if systemctl.show("systemd-modules-load.service") is None:
        return planned
    # udev reads new rules by itself, but applies them only to nodes that appear later.
    _plan_nodes(planned, root, access, gid)
    if load and not _is_loaded(root):
        planned.changes.append("the amdgpu driver is not loaded")
        planned.steps.append(Step("load the amdgpu driver", partial(_load, root)))
        planned.final.append(Step("set access to the new nodes", partial(_adopt_nodes, planned, root, access, gid)))
    return planned


def _blacklists() -> List[str]:
    """modprobe loads a blacklisted module that it is given by name, but modules-load.d does not."""
    paths = [path for pattern in MODPROBE_FILES for path in sorted(glob.glob(pattern))]
    return [path for path in paths if BLACKLISTED.search(systemctl.read_text(path))]


def _group_id(group: Optional[str], findings: Findings) -> Optional[int]:
    """None also for a group that does not exist, which only a preview gets past."""
    warnings = len(findings.warnings)
    gid = None if group is None else values.group_id(group, "device_group", findings)
    return gid if len(findings.warnings) == warnings else None


def _rules(access: Access) -> str:
    settings = "" if access.group is None else f', GROUP="{access.group}"'
    settings += "" if access.mode is None else f', MODE="{access.mode:04o}"'
    return "".join(f"{match}{settings}\n" for match in MATCHES) if settings else ""


def _plan_file(planned: Plan, path: str, text: str, findings: Findings) -> None:
    if text:
        files.plan_path(planned, path, files.Entry(files.FILE, (HEADER + text).encode("utf-8"), 0o644), "", findings)
    else:
        files.plan_entry(planned, path, files.read(path), None)


def _plan_nodes(planned: Plan, root: str, access: Access, gid: Optional[int]) -> None:
    render_nodes = [f"/dev/dri/{gpu.render_node}" for gpu in sysfs.discover(root) if gpu.render_node]
    for path in filter(os.path.exists, [KFD_NODE, *render_nodes]):
        _plan_node(planned, path, access.mode, gid)
    if access.group is None and os.path.exists(KFD_NODE):
        planned.result["gid"] = os.stat(KFD_NODE).st_gid


def _plan_node(planned: Plan, path: str, mode: Optional[int], gid: Optional[int]) -> None:
    info = os.stat(path)
    before = (stat.S_IMODE(info.st_mode), info.st_gid)
    after = (before[0] if mode is None else mode, before[1] if gid is None else gid)
    if before != after:
        planned.show(path, *("mode {:04o}, group {}\n".format(*each) for each in (before, after)))
        do, undo = (partial(_set_access, path, *each) for each in (after, before))
        planned.steps.append(Step(f"set the mode and group of {path}", do, undo))


def _set_access(path: str, mode: int, gid: int) -> None:
    os.chown(path, -1, gid)
    os.chmod(path, mode)


def _is_loaded(root: str) -> bool:
    return os.path.isdir(os.path.join(root, "module/amdgpu"))


def _load(root: str) -> None:
    commands.check([commands.find("modprobe") or "modprobe", "amdgpu"], seconds=LOAD_SECONDS)
    if not _is_loaded(root):
        raise HpcError(f"modprobe succeeded, but {root} has no module/amdgpu; see `install amdgpu` in modprobe.d")


def _adopt_nodes(planned: Plan, root: str, access: Access, gid: Optional[int]) -> None:
    """udev looks for new rules every three seconds at most, so it may have made these nodes by the old ones."""
    udevadm = commands.find("udevadm")
    if udevadm:
        commands.run([udevadm, "settle", "--timeout=30"])
    nodes = Plan()
    _plan_nodes(nodes, root, access, gid)
    apply(nodes)
    planned.result.update(nodes.result)
