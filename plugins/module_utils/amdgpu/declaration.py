# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The options of gpu_device_plugin, validated with no host, so that ``validate`` can do the same."""

import re
from typing import Any, Dict, Mapping, NamedTuple, Optional

from .. import specs, values
from ..entry import FOR_ROLE
from ..errors import Findings
from ..systemd import names
from . import flags, wrapper

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **FOR_ROLE,
    "flags": {"type": "dict", "default": {"logtostderr": True, "stderrthreshold": "INFO", "v": 5}},
    "extra_args": {"type": "list", "elements": "str", "default": []},
    "expected_gpus": {"type": "int"},
    "unit": {"type": "str", "default": "amd-k8s-device-plugin"},
    "binary": {"type": "path", "default": "/usr/bin/amd-k8s-device-plugin"},
    "binary_src": {"type": "path"},
    "checksum": {"type": "str"},
    "wrapper": {"type": "path", "default": "/usr/bin/amd-k8s-device-plugin.wrapper"},
    "wrapper_content": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "restart": {"type": "bool", "default": True},
    "wait": {"type": "int", "default": 60},
    "kubelet_dir": {"type": "path", "default": "/var/lib/kubelet"},
    "sysfs_root": {"type": "path", "default": "/sys"},
}
MOST_GPUS = 4096
SAME_FILE = "the wrapper would replace the binary; give it a path of its own"


class Declaration(NamedTuple):
    unit: str
    binary: str
    wrapper: str
    wrapper_content: bytes
    command_line: flags.CommandLine
    expected_gpus: Optional[int]
    wait: int
    kubelet_dir: str
    sysfs_root: str
    #: The SHA-256 of the binary to install, if there is one.
    digest: str


def declare(params: Mapping[str, Any], findings: Findings) -> Declaration:
    """Null and "" mean not given."""
    given = specs.options(params, ARGUMENTS, "", findings)
    paths = {
        name: values.absolute_path(given[name], name, findings)
        for name in ("binary", "wrapper", "kubelet_dir", "sysfs_root")
    }
    if paths["wrapper"] == paths["binary"]:
        findings.fault("wrapper", SAME_FILE)
    if given["expected_gpus"] is not None and not 1 <= given["expected_gpus"] <= MOST_GPUS:
        findings.fault("expected_gpus", f"expected a number from 1 to {MOST_GPUS}, got {given['expected_gpus']}")
    own = given["wrapper_content"]
    installs = given["binary_src"] and given["state"] == "present"
    return Declaration(
        unit=names.service(given["unit"], "unit", findings),
        wrapper_content=wrapper.custom(own, paths["binary"], "wrapper_content", findings)
        if own
        else wrapper.default(paths["binary"], paths["sysfs_root"]),
        command_line=flags.parse(given["flags"], given["extra_args"], findings, words_allowed=bool(own)),
        expected_gpus=given["expected_gpus"],
        wait=values.seconds(given, "wait", findings, 0),
        digest=digest(given["checksum"] or "", "checksum", findings) if installs else "",
        **paths,
    )


def digest(checksum: Any, place: str, findings: Findings) -> str:
    """Read a SHA-256 as get_url takes it or as sha256sum prints it."""
    match = re.fullmatch(r"(?:sha256: *)?([0-9a-f]{64})(?:[ \t].*)?", str(checksum).strip().lower())
    if not match:
        findings.fault(place, f"expected the binary's SHA-256, as sha256sum prints it, got {checksum!r}")
    return match.group(1) if match else ""
