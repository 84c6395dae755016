# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether this host is what slurm.conf says, and has what it names."""

import glob
import re
import socket
from fnmatch import fnmatchcase
from typing import Iterator, List

from ..errors import Finding, Findings
from . import installed, slurmd_options
from .conf import keys, nodes
from .conf.declaration import Declaration
from .conf.text import Line, setting


def check_controller(site: Declaration, old: List[Line], lines: List[Line], findings: Findings) -> None:
    """``old`` is the slurm.conf in force, and ``lines`` the new one, both with their included files in place."""
    controllers = nodes.controllers(lines)
    names = nodes.own_names()
    if controllers and not names & set(controllers):
        own = max(names - {"localhost"} or names)
        findings.fault("slurm_config.SlurmctldHost", f"names {', '.join(controllers)}, but this host is {own}")
    no_partition = controllers and not setting(lines, "partitionname") and not setting(lines, "include")
    if no_partition and (installed.version() or keys.NEWEST) < keys.NO_PARTITION:
        findings.fault("slurm_partitions", "needs a partition, or this slurmctld would not start")
    for finding in _scripts_without_match(lines, keys.CONTROLLER_SCRIPTS, findings):
        findings.missing(*finding)


def check_node(
    site: Declaration, old: List[Line], lines: List[Line], options: str, changes: bool, findings: Findings
) -> None:
    """As ``check_controller``. ``options`` are slurmd's, and ``changes`` says whether this run touches the node."""
    for finding in _misfits(lines, options, findings):
        (findings.missing if changes else findings.warn)(*finding)


def _scripts_without_match(lines: List[Line], kinds: keys.Spellings, findings: Findings) -> Iterator[Finding]:
    for line in (line for line in lines if line.key in kinds and line.value.startswith("/")):
        if not glob.glob(line.value) and not any(fnmatchcase(path, line.value) for path in findings.coming):
            yield Finding(line.place, f"nothing on this host matches {line.value}, so every job would fail")


def _misfits(lines: List[Line], options: str, findings: Findings) -> Iterator[Finding]:
    """Where this host is not what slurm.conf says."""
    yield from _scripts_without_match(lines, keys.NODE_SCRIPTS, findings)
    defined = nodes.defined(lines, Findings())
    if slurmd_options.names_itself(options) or not defined or setting(lines, "include"):
        return
    node = nodes.own_node(defined)
    if node is None:
        yield Finding("slurm_nodes", f"no NodeName or NodeHostname is this host, {socket.gethostname()}")
    elif "config_overrides" not in setting(lines, "slurmdparameters").lower():
        found = installed.hardware()
        # A site may let nodes register with a share of their stated memory.
        percent = re.findall(r"(?i)node_reg_mem_percent=([0-9]{1,3})", setting(lines, "slurmctldparameters"))
        memory = node.number("realmemory")
        needs = [("CPUs", node.threads, 100), ("RealMemory", memory, int(percent[0]) if percent else 100)]
        for name, declared, share in needs:
            real = found.get(name.lower(), "")
            if real.isdigit() and declared * share > int(real) * 100:
                yield Finding(node.place, f"{name} is {declared}, but {node.name} has {real}; Slurm would not use it")
