# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The options of gpu_device_plugin, validated with no host, so that the controller can do the same."""

import re
from typing import Any, Callable, Dict, Mapping, NamedTuple, Optional

from ansible.module_utils.common.validation import check_type_dict, check_type_list

from .. import values
from ..errors import Findings
from ..systemd import names
from . import flags, wrapper

DEFAULTS: Dict[str, Any] = {
    "flags": {"logtostderr": True, "stderrthreshold": "INFO", "v": 5},
    "extra_args": [],
    "unit": "amd-k8s-device-plugin",
    "binary": "/usr/bin/amd-k8s-device-plugin",
    "wrapper": "/usr/bin/amd-k8s-device-plugin.wrapper",
    "wait": 60,
    "kubelet_dir": "/var/lib/kubelet",
    "sysfs_root": "/sys",
}
LONGEST_WAIT = 3600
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


def declare(params: Mapping[str, Any], findings: Findings, prefix: str = "") -> Declaration:
    """Null and "" mean not given. ``prefix`` goes before each option's name in a fault's place."""
    given = {**DEFAULTS, **{name: value for name, value in params.items() if value not in (None, "")}}
    paths = {
        name: values.absolute_path(given[name], prefix + name, findings)
        for name in ("binary", "wrapper", "kubelet_dir", "sysfs_root")
    }
    if paths["wrapper"] == paths["binary"]:
        findings.fault(f"{prefix}wrapper", SAME_FILE)
    unit = names.unit(str(given["unit"]), f"{prefix}unit", findings)
    if unit.type != "service" or unit.is_family:
        findings.fault(f"{prefix}unit", f"expected the name of one service, got {unit}")
    line = flags.parse(
        _convert(check_type_dict, given["flags"], "a mapping such as {pulse: 10}", f"{prefix}flags", findings) or {},
        _convert(check_type_list, given["extra_args"], "a list", f"{prefix}extra_args", findings) or [],
        findings,
        prefix,
        words_allowed="wrapper_content" in given,
    )
    if "wrapper_content" in given:
        content = wrapper.custom(str(given["wrapper_content"]), paths["binary"], f"{prefix}wrapper_content", findings)
    else:
        content = wrapper.default(paths["binary"], paths["sysfs_root"])
    return Declaration(
        unit=str(unit),
        wrapper_content=content,
        command_line=line,
        expected_gpus=_number(given.get("expected_gpus"), 1, MOST_GPUS, f"{prefix}expected_gpus", findings),
        wait=_number(given["wait"], 0, LONGEST_WAIT, f"{prefix}wait", findings) or 0,
        **paths,
    )


def digest(checksum: Any, place: str, findings: Findings) -> str:
    """Read a SHA-256 as get_url takes it or as sha256sum prints it."""
    match = re.fullmatch(r"(?:sha256: *)?([0-9a-f]{64})(?:[ \t].*)?", str(checksum).strip().lower())
    if not match:
        findings.fault(place, f"expected the binary's SHA-256, as sha256sum prints it, got {checksum!r}")
    return match.group(1) if match else ""


def _convert(convert: Callable[[Any], Any], value: Any, expected: str, place: str, findings: Findings) -> Any:
    try:
        return convert(value)
    except (TypeError, ValueError):
        findings.fault(place, f"expected {expected}, got {value!r}")
        return None


def _number(value: Any, least: int, most: int, place: str, findings: Findings) -> Optional[int]:
    if value is None:
        return None
    if re.fullmatch(flags.NUMBER, str(value).strip()) and least <= int(value) <= most:
        return int(value)
    findings.fault(place, f"expected a whole number from {least} to {most}, got {value!r}")
    return None
