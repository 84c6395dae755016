# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checking the variables of the role amd_k8s_device_plugin on the controller, with the modules' own code."""

from typing import Any, Mapping

from ..errors import Findings
from . import declaration, driver, flags

PREFIX = "amd_k8s_device_plugin_"


def check(variables: Mapping[str, Any], findings: Findings) -> None:
    """Report faults by their variable. Only a host can judge its binary's flags, its GPUs and its groups."""
    params = {name[len(PREFIX) :]: variables[name] for name in variables if name.startswith(PREFIX)}
    flags.check_known(declaration.declare(params, findings, PREFIX).command_line, findings)
    driver.declare(params, findings, PREFIX)
    if params.get("src"):
        declaration.digest(params.get("checksum", ""), f"{PREFIX}checksum", findings)
