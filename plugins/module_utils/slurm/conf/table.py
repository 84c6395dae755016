# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Slurm's files. This table drives their rendering, checks, removal and delivery, and slurmd's digest."""

from typing import Callable, List, NamedTuple, Optional

from ... import files
from . import checks, keys, render, text
from .keys import FULL_RECONFIGURE, Spellings, Version
from .text import Line

#: Who gets a file. Each also gets all that those after it get.
CONTROLLER, NODE, CLIENT = range(3)
ALWAYS: Version = (0, 0)
NEVER: Version = (99, 0)


class File(NamedTuple):
    name: str
    #: The module option that gives it, and what renders that. Any file may also be given as text, under ``files``.
    option: str = ""
    form: Optional[Callable[..., List[Line]]] = None
    #: Its keys, and the check of its lines against them and Slurm's version.
    keys: Spellings = {}
    check: Optional[Callable[..., None]] = None
    mode: int = 0o644
    mask: files.Mask = text.without_secrets
    #: The last of CONTROLLER, NODE and CLIENT that reads it.
    reach: int = CLIENT
    #: The first version that hands it to configless hosts. The others get it from us.
    served_since: Version = NEVER
    #: A daemon older than this must restart for a change. For the others a reconfigure is enough.
    restart_before: Version = ALWAYS

    def is_served(self, version: Optional[Version]) -> bool:
        return (version or keys.NEWEST) >= self.served_since


def _of_slurmd(name: str, since: Version = ALWAYS) -> File:
    return File(name, reach=NODE, served_since=since, restart_before=FULL_RECONFIGURE)


#: Its keys each have their own need of a restart: see ``keys``.
SLURM_CONF = File("slurm.conf", "config", render.settings, keys.SLURM)
BESIDE = (
    _of_slurmd("gres.conf")._replace(option="gres", form=render.gres, keys=keys.GRES, check=checks.gres_conf),
    _of_slurmd("cgroup.conf")._replace(
        option="cgroup", form=render.settings, keys=keys.CGROUP, check=checks.cgroup_conf
    ),
    _of_slurmd("topology.conf")._replace(reach=CLIENT),
    _of_slurmd("acct_gather.conf"),
    _of_slurmd("job_container.conf"),
    _of_slurmd("helpers.conf", (21, 8)),
    _of_slurmd("mpi.conf", (22, 5)),
    _of_slurmd("namespace.yaml", (25, 11)),
    File("plugstack.conf", served_since=ALWAYS),
    File("cli_filter.lua", served_since=(21, 8)),
    File("oci.conf", served_since=(21, 8)),
    File("scrun.lua", served_since=(23, 11)),
    File("topology.yaml", served_since=(25, 5)),
    File("slurm.jwks", mode=0o600, mask=files.hide),
    *(
        File(name, reach=CONTROLLER, restart_before=FULL_RECONFIGURE)
        for name in ("job_submit.lua", "jobcomp.lua", "burst_buffer.lua", "burst_buffer.conf")
    ),
    File("resources.yaml", reach=CONTROLLER),
)
BY_NAME = {file.name: file for file in BESIDE}
#: Names that ``files`` cannot have, and what gives each of them.
ELSEWHERE = {"slurm.conf": "slurm_config", "slurm.key": "slurm_key", "slurmdbd.conf": "slurmdbd_config"}


def find(name: str) -> File:
    """A name that the table lacks goes to every host, and Slurm is reconfigured for it."""
    return BY_NAME.get(name) or File(name)
