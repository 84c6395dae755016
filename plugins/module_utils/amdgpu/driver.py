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
from ..change import Plan, Step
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
    for path in _blacklists() if load else []:
        findings.warn("load", f"{path} blacklists amdgpu, so systemd will not load it at boot")
    result.result["gid"] = gid
    # With no systemd running this is an image being built, on some other machine's kernel and devices.
    if systemctl.show("systemd-modules-load.service") is None:
        return result
    # udev reads new rules by itself, but applies them only to nodes that appear later.
    _plan_nodes(result, root, access, gid)
    if load and not _is_loaded(root):
        result.changes.append("the amdgpu driver is not loaded")
        result.steps.append(Step("load the amdgpu driver", partial(_load, root)))
        result.final.append(Step("set access to the new nodes", partial(_adopt_nodes, result, root, access, gid)))
    return result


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


def _plan_file(result: Plan, path: str, text: str, findings: Findings) -> None:
    if text:
        files.plan_path(result, path, files.Entry(files.FILE, (HEADER + text).encode("utf-8"), 0o644), "", findings)
    else:
        files.plan_entry(result, path, files.read(path), None)


def _plan_nodes(result: Plan, root: str, access: Access, gid: Optional[int]) -> None:
    render_nodes = [f"/dev/dri/{gpu.render_node}" for gpu in sysfs.discover(root) if gpu.render_node]
    for path in filter(os.path.exists, [KFD_NODE, *render_nodes]):
        _plan_node(result, path, access.mode, gid)
    if access.group is None and os.path.exists(KFD_NODE):
        result.result["gid"] = os.stat(KFD_NODE).st_gid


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


def _is_loaded(root: str) -> bool:
    return os.path.isdir(os.path.join(root, "module/amdgpu"))


def _load(root: str) -> None:
    commands.check([commands.find("modprobe") or "modprobe", "amdgpu"], seconds=LOAD_SECONDS)
    if not _is_loaded(root):
        raise HpcError(f"modprobe succeeded, but {root} has no module/amdgpu; see `install amdgpu` in modprobe.d")


def _adopt_nodes(result: Plan, root: str, access: Access, gid: Optional[int]) -> None:
    """udev looks for new rules every three seconds at most, so it may have made these nodes by the old ones."""
    udevadm = commands.find("udevadm")
    if udevadm:
        commands.run([udevadm, "settle", "--timeout=30"])
    nodes = Plan()
    _plan_nodes(nodes, root, access, gid)
    for step in nodes.steps:
        step.do()
    result.result.update(nodes.result)
