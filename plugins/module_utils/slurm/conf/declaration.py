# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A site's Slurm configuration, validated as far as is possible without a host."""

import os
from typing import Any, Dict, List, Mapping, NamedTuple, Optional

from ...entry import FOR_ROLE
from ...errors import Findings
from ...values import absolute_path, clean_text
from . import beside, checks, includes, keys, render, text
from .beside import MAX_BYTES, Content
from .text import Line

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
    "files": {"type": "dict"},
    "prefix": {"type": "path"},
}
SERVICE_ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **ARGUMENTS,
    **FOR_ROLE,
    "manage_config": {"type": "bool", "default": True},
    "enable_configless": {"type": "bool", "default": True},
    "key": {"type": "str", "no_log": True},
    "key_force": {"type": "bool", "default": False},
    "force": {"type": "bool", "default": False},
    "wait": {"type": "int", "default": 60},
}


class Declaration(NamedTuple):
    #: slurm.conf's path and its text.
    path: str
    text: str
    #: Its own lines, and the same with those of each declared file in place of its Include.
    written: List[Line]
    lines: List[Line]
    #: The place to name for a fault of the whole.
    place: str
    #: By name. A file that is not here is left alone.
    beside: Dict[str, Content]

    def path_of(self, name: str) -> str:
        return os.path.join(os.path.dirname(self.path), name)

    @property
    def given(self) -> Dict[str, includes.Given]:
        return {self.path_of(name): includes.Given(each.place, each.text) for name, each in self.beside.items()}

    def with_lines(self, written: List[Line], findings: Findings) -> "Declaration":
        lines = includes.follow(written, self.path, findings, self.given, on_disk=False)
        return self._replace(written=written, lines=lines)

    def check_beside(self, version: Optional[keys.Version], findings: Findings) -> None:
        for content in self.beside.values():
            if content.file.check:
                content.file.check(content.lines, content.file.keys, version, findings)


def declare(params: Mapping[str, Any], findings: Findings, prefix: str = "") -> Declaration:
    """Render the files and check them. What depends on Slurm's version is left to ``judge``.

    ``prefix`` turns an option's name into its role variable's.
    """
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
    path = absolute_path(params.get("path", ARGUMENTS["path"]["default"]), "path", findings)
    if params.get("prefix"):
        absolute_path(params["prefix"], "prefix", findings)
    contents = beside.declare(params, lines, prefix, findings)
    declaration = Declaration(path, whole, [], [], place, contents).with_lines(lines, findings)
    checks.slurm_conf(declaration.lines, place, findings)
    return declaration


def declare_for_roles(params: Mapping[str, Any], findings: Findings) -> Declaration:
    """As ``declare``, with the roles' defaults under the site's keys. Controller and nodes get the same text."""
    if not params["manage_config"]:  # Until a configless node has fetched its files, this is all that we know.
        return declare(params, Findings())._replace(path=absolute_path(params["path"], "path", findings), beside={})
    given = params.get("config") or {}
    spellings = {str(name).strip().lower(): name for name in given}
    # Slurm takes the last of two values, so the defaults go first, where an included file can override them.
    config: Dict[Any, Any] = {name: value for name, value in ROLE_DEFAULTS.items() if name.lower() not in spellings}
    config.update(given)
    name = spellings.get("slurmctldparameters", "SlurmctldParameters")
    if params.get("enable_configless") and "enable_configless" not in str(config.get(name)).lower():
        config[name] = [config.get(name) or None, "enable_configless"]
    return declare({**params, "config": config}, findings, "slurm_")
