# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A site's Slurm configuration, validated as far as is possible without a host."""

from typing import Any, Dict, List, Mapping, NamedTuple, Optional

from ...errors import Findings
from ...values import clean_text
from . import checks, render, text
from .text import Line

MAX_BYTES = 16 * 1024 * 1024

#: What the roles add to slurm_config, because Slurm's own defaults run the controller as root in /var/spool.
ROLE_DEFAULTS = {
    "SlurmUser": "slurm",
    "StateSaveLocation": "/var/spool/slurmctld",
    "SlurmdSpoolDir": "/var/spool/slurmd",
}

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    "path": {"type": "path", "default": "/etc/slurm/slurm.conf"},
    "config": {"type": "dict"},
    "nodes": {"type": "list", "elements": "raw"},
    "partitions": {"type": "list", "elements": "raw"},
    "gres": {"type": "list", "elements": "raw"},
    "cgroup": {"type": "dict"},
}
SERVICE_ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **ARGUMENTS,
    "manage_config": {"type": "bool", "default": True},
    "enable_configless": {"type": "bool", "default": True},
    "force": {"type": "bool", "default": False},
    "wait": {"type": "int", "default": 60},
}


class Declaration(NamedTuple):
    #: slurm.conf's text, and its lines with each Include still in place.
    text: str
    lines: List[Line]
    #: The place to name for a fault of the whole.
    place: str
    #: None leaves the file alone.
    gres: Optional[List[Line]]
    cgroup: Optional[List[Line]]


def declare(params: Mapping[str, Any], findings: Findings, prefix: str = "") -> Declaration:
    """Render the files. ``prefix`` turns an option's name into its role variable's."""
    content = params.get("content")
    if content:
        place = f"{prefix}content"
        if params.get("config") or params.get("nodes") or params.get("partitions"):
            findings.fault(place, "cannot be combined with config, nodes or partitions")
        if len(content) > MAX_BYTES:
            findings.fault(place, f"is larger than {MAX_BYTES >> 20} MiB")
            findings.refuse_if_faulty()
        whole = clean_text(content).rstrip("\n") + "\n"
        lines = text.parse(whole, place, findings)
    else:
        place = f"{prefix}config"
        # The order keeps what a line refers to above it, and lets a partition use a NodeSet.
        settings = render.settings(params.get("config") or {}, place, findings)
        late = ("nodeset", "downnodes", "partitionname")
        lines = [
            *(line for line in settings if line.key not in late),
            *render.records(params.get("nodes") or [], "NodeName", f"{prefix}nodes", findings),
            *(line for line in settings if line.key in late),
            *render.records(params.get("partitions") or [], "PartitionName", f"{prefix}partitions", findings),
        ]
        whole = text.HEADER + text.join(lines)
    gres, cgroup = params.get("gres"), params.get("cgroup")
    return Declaration(
        whole,
        lines,
        place,
        None if gres is None else render.gres(gres, f"{prefix}gres", findings),
        None if cgroup is None else render.settings(cgroup, f"{prefix}cgroup", findings),
    )


def declare_for_roles(params: Mapping[str, Any], findings: Findings) -> Declaration:
    """As ``declare``, with the roles' defaults under the site's keys. Controller and nodes get the same text."""
    given = params.get("config") or {}
    spellings = {str(name).strip().lower(): name for name in given}
    # Slurm takes the last of two values, so the defaults go first, where an included file can override them.
    config: Dict[Any, Any] = {name: value for name, value in ROLE_DEFAULTS.items() if name.lower() not in spellings}
    config.update(given)
    name = spellings.get("slurmctldparameters", "SlurmctldParameters")
    if params.get("enable_configless") and "enable_configless" not in str(config.get(name)).lower():
        config[name] = [config.get(name) or None, "enable_configless"]
    return declare({**params, "config": config}, findings, "slurm_")


def check_offline(declaration: Declaration, findings: Findings) -> None:
    """All the checks that need neither Slurm nor the files that slurm.conf includes."""
    complete = not text.values(declaration.lines, "include")
    checks.slurm_conf(declaration.lines, declaration.place, findings, complete)
    checks.key_names(declaration.lines, findings)
    checks.gres_conf(declaration.gres or [], findings)
    checks.cgroup_conf(declaration.cgroup or [], None, findings)
