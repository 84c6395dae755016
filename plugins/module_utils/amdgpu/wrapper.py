# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The script that systemd runs in place of the plugin."""

import os
import re
import shlex

from .. import scripts
from ..errors import Findings
from . import flags, sysfs

# The plugin and the kubelet both have this path built in, whatever the kubelet's root directory.
REGISTRATION_SOCKET = "/var/lib/kubelet/device-plugins/kubelet.sock"

DEFAULT = """#!/bin/sh
# Managed by Ansible (batchyard.hpc.gpu_device_plugin).
# The plugin looks for the driver and the kubelet only as it starts. If either is missing then, it stays alive and
# never offers a GPU, which no restart policy can mend.

driver_is_ready() {{
    [ -d {kfd} ] && ! grep -qsx coming {initstate} || return 1
    set -- {driver}/*:*
    [ -e "$1" ]
}}

kubelet_is_ready() {{
    [ -S {socket} ]
}}

wait_for() {{
    "$1" || echo "waiting for $2" >&2
    until "$1"; do sleep 1; done
}}

wait_for driver_is_ready "the amdgpu driver"
wait_for kubelet_is_ready "the kubelet"
exec {binary} "$@"
"""


def default(binary: str, sysfs_root: str) -> bytes:
    paths = {
        "kfd": os.path.join(sysfs_root, sysfs.KFD),
        "initstate": os.path.join(sysfs_root, "module/amdgpu/initstate"),
        "driver": os.path.join(sysfs_root, sysfs.DRIVER),
        "socket": REGISTRATION_SOCKET,
        "binary": binary,
    }
    return DEFAULT.format(**{name: shlex.quote(path) for name, path in paths.items()}).encode("utf-8")


def custom(text: str, binary: str, place: str, findings: Findings) -> bytes:
    """Clean a site's own wrapper, and look for the ways in which it would lose the flags."""
    content = scripts.clean(text.encode("utf-8", "surrogateescape"))
    shebang = scripts.check_form(content, place, findings)
    if shebang and scripts.SHELL.fullmatch(os.path.basename(shebang.program)):
        name = re.escape(os.path.basename(binary))
        start = rf"""^[ \t]*(?:exec[ \t]+)?["']?(?:[\w/.-]*/)?{name}["']?[ \t]+(\w+)[ \t]+("?\$\{{?[@*]\}}?"?|-\S+)"""
        for word, ignored in re.findall(start, text, re.MULTILINE):
            findings.fault(place, flags.bare_word(word, ignored))
        if not re.search(r"\$\{?[@*]", text):
            findings.warn(place, 'the script never uses "$@", so the flags will not reach the plugin')
    return content
