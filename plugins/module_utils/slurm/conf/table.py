# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Slurm's files. This table drives their rendering, checks, removal and delivery, and slurmd's digest."""

from typing import Callable, List, NamedTuple, Optional

from ... import files
from . import checks, keys, render, text
from .keys import FULL_RECONFIGURE, Spellings, Version
from .text import Line


class File(NamedTuple):
    name: str
    #: The module option that gives it, and what renders that. A file with none is given as text, under ``files``.
    option: str = ""
    form: Optional[Callable[..., List[Line]]] = None
    #: Its keys, and the check of its lines against them and Slurm's version.
    keys: Spellings = {}
    check: Optional[Callable[..., None]] = None
    mode: int = 0o644
    mask: files.Mask = str
    #: Whether slurmd reads it too, and not only slurmctld.
    on_nodes: bool = True
    #: A daemon older than this must restart for a change. For the others a reconfigure is enough.
    restart_before: Version = FULL_RECONFIGURE


#: Its keys each have their own need of a restart: see ``keys``.
SLURM_CONF = File("slurm.conf", "config", render.settings, keys.SLURM, mask=text.without_secrets)
BESIDE = (
    File("gres.conf", "gres", render.gres, keys.GRES, checks.gres_conf),
    File("cgroup.conf", "cgroup", render.settings, keys.CGROUP, checks.cgroup_conf),
    File("topology.conf"),
    File("job_submit.lua", on_nodes=False),
)
