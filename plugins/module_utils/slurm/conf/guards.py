# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Changes that are valid in themselves, but harm a cluster that already runs."""

import os
from typing import Iterable, List

from ...errors import Findings
from . import keys, nodes
from .text import Line, setting, values

SLURM_SPOOL = "/var/spool/slurmd"


def script_paths(old: List[Line], new: List[Line], scripts_on: Iterable[str], findings: Findings) -> None:
    """A script path that reaches a node before its scripts drains the node."""
    known = {(key, value) for key in keys.NODE_SCRIPTS for value in values(old, key)}
    paths = [line for line in new if line.key in keys.NODE_SCRIPTS and line.value.startswith("/")]
    added = [line for line in paths if (line.key, line.value) not in known]
    if not added:
        return
    ready = {name for host in scripts_on for name in (host, _short(host))}
    before, after = nodes.defined(old, Findings()), nodes.defined(new, Findings())
    left_out = [
        name
        for name, node in after.items()
        if name in before
        and node.fields.get("state", "").upper() != "FUTURE"
        and not ready & {*node.aliases, _short(node.hostname)}
    ]
    for line in added if left_out else []:
        findings.fault(
            line.place,
            f"{line.value} is a new path, and this run has not put the scripts on {nodes.summary(left_out)}, where"
            " jobs would then fail. Run batchyard.hpc.slurm on every node, or set slurmctld_force",
        )


def _short(host: str) -> str:
    return host if host.replace(".", "").isdigit() else host.partition(".")[0]


def state_directory(old: List[Line], new: List[Line], findings: Findings) -> None:
    before, after = (os.path.realpath(setting(lines, "statesavelocation", "/var/spool")) for lines in (old, new))
    has_state = [os.path.exists(os.path.join(directory, "job_state")) for directory in (before, after)]
    if old and has_state == [True, False]:
        findings.fault(
            "slurm_config.StateSaveLocation",
            f"would change from {before} to {after}, which has none of the jobs. Keep the old value, or stop"
            " slurmctld and copy the directory, or set slurmctld_force",
        )


def spool_directory(
    old: List[Line], new: List[Line], has_jobs: bool, findings: Findings, role: str = "slurmctld"
) -> None:
    before, after = (os.path.normpath(setting(lines, "slurmdspooldir", SLURM_SPOOL)) for lines in (old, new))
    if old and before != after and has_jobs:
        findings.fault(
            "slurm_config.SlurmdSpoolDir",
            f"would change from {before} to {after} while jobs run, and slurmd would lose track of them."
            f" Wait until they end, or set {role}_force",
        )
