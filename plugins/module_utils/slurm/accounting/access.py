# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How this host reaches slurmdbd and the controller. slurmdbd's own host needs no slurm.conf for that."""

import os
from typing import Any, Dict, List, Mapping, NamedTuple

from ...errors import Findings, HpcError
from .. import installed, programs
from ..conf import includes
from ..conf.text import Line, setting, values
from ..slurmdbd.conf import path_beside as beside
from .datatypes import lower
from .sacctmgr import Conf, Sacctmgr, Silent

_SHARED = ("SlurmUser", "AuthType", "AuthInfo", "PluginDir", "CommunicationParameters", "AccountingStoragePass")


class Files(NamedTuple):
    #: slurm.conf's path, its lines, and those of slurmdbd.conf. Either file may be missing.
    path: str
    lines: List[Line]
    dbd: List[Line]


def uses_slurmdbd(lines: List[Line]) -> bool:
    return "slurmdbd" in setting(lines, "accountingstoragetype").lower()


def read_files(params: Mapping[str, Any]) -> Files:
    places = [] if params.get("path") else [*programs.CONFIGURATIONS, *filter(None, [installed.default_conf()])]
    usual = [path for path in places if os.path.exists(path) or os.path.exists(beside(path))]
    path = params.get("path") or os.environ.get("SLURM_CONF") or [*usual, programs.CONFIGURATIONS[0]][0]
    dbd = includes.load(beside(path)) if os.access(beside(path), os.R_OK) else []
    return Files(path, includes.load(path), dbd)


def stand_in(lines: List[Line], **settings: str) -> Conf:
    """The least slurm.conf that Slurm's commands take, with the authentication of the given lines."""
    shared: Dict[str, str] = {key: setting(lines, key.lower()) for key in _SHARED}
    return Conf(settings={"ClusterName": "any", "SlurmctldHost": "localhost", **shared, **settings})


def to_slurmdbd(lines: List[Line], host: str, port: str) -> Sacctmgr:
    storage = {"AccountingStorageHost": host, "AccountingStoragePort": port}
    return Sacctmgr(stand_in(lines, AccountingStorageType="accounting_storage/slurmdbd", **storage))


def to_own_slurmdbd(dbd: List[Line]) -> Sacctmgr:
    return to_slurmdbd(dbd, setting(dbd, "dbdaddr") or setting(dbd, "dbdhost"), setting(dbd, "dbdport"))


def connect(found: Files, for_role: bool) -> Sacctmgr:
    """A role goes by slurmdbd.conf, as slurm.conf is to name slurmdbd only once the associations are there."""
    if not programs.find("sacctmgr"):
        raise Silent("sacctmgr is not installed")
    if found.dbd and (for_role or not found.lines):
        return to_own_slurmdbd(found.dbd)
    if not found.lines:
        raise Silent(f"there is no {found.path}, and no slurmdbd.conf beside it")
    if not uses_slurmdbd(found.lines):
        raise Silent(f"{found.path} lacks AccountingStorageType=accounting_storage/slurmdbd")
    return Sacctmgr(Conf(found.path))


def cluster_name(given: Any, lines: List[Line], known: List[str], findings: Findings) -> str:
    """``lines`` are those of slurm.conf. Only the cluster that it names may be new to the database."""
    own = lower("".join(values(lines, "clustername")[-1:]))
    name = lower(str(given or "").strip()) or own or "".join(known if len(known) == 1 else [])
    if not name:
        raise HpcError(f"{findings.name('cluster')} is needed, as no slurm.conf here has a ClusterName")
    if name not in (own, *known):
        findings.fault("cluster", f"the database has no cluster {name}, but {', '.join(known) or 'none'}")
        findings.refuse_if_faulty()
    return name
