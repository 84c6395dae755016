# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A controller that is about to use slurmdbd for the first time."""

import contextlib
import os
import re
from typing import List, Optional, Tuple

from ... import files
from ...change import Plan, Step
from ...errors import Findings, HpcError
from ...runtime import wait_until
from .. import daemon, programs
from ..conf import includes
from ..conf.text import Line, setting
from . import access
from .datatypes import lower
from .sacctmgr import Sacctmgr


def plan(planned: Plan, old: List[Line], new: List[Line], seconds: float, force: bool, findings: Findings) -> None:
    """slurmctld dies if slurmdbd does not answer, and from 24.11 on if it has made up a cluster id of its own.

    The steps go before all others, so that no killed run leaves slurm.conf ahead of them.
    """
    path = os.path.join(setting(new, "statesavelocation", "/var/spool"), "clustername")
    if not access.uses_slurmdbd(new) or access.uses_slurmdbd(old) or (os.path.exists(path) and not old):
        return
    own_id = includes.read_text(path).strip().partition("|")[2]
    # Under auth/slurm, a host's commands work only once one of its daemons runs.
    can_ask = programs.find("sacctmgr") and (old or "auth/slurm" not in setting(new, "authtype"))
    client = access.to_slurmdbd(new, *(setting(new, f"accountingstorage{key}") for key in ("host", "port")))
    name = lower(setting(new, "clustername"))

    def check(found: Findings) -> bool:
        """Say whether the id has to go."""
        known_id, has_past = _record(client, name) if own_id else (None, False)
        if has_past and known_id != own_id and not force:
            harm = f"the database already knows a cluster {name}, under the id {known_id} and not {own_id}"
            found.fault("slurm_config.ClusterName", f"{harm}. If that is this cluster's own past, set slurmctld_force")
        return bool(own_id) and known_id != own_id

    def prepare() -> None:
        if can_ask and not wait_until(lambda: not daemon.why_silent(client.clusters), seconds, 1):
            raise HpcError(str(daemon.why_silent(client.clusters)))
        found = Findings()
        stale = check(found)
        found.refuse_if_faulty()
        if stale:
            files.put(path, None)

    with contextlib.suppress(HpcError):
        check(findings)
    planned.steps.insert(0, Step("prepare slurmctld for slurmdbd", prepare))


def _record(client: Sacctmgr, name: str) -> Tuple[Optional[str], bool]:
    """The cluster's id in the database, and whether a controller has ever reported there."""
    rows = re.findall(r"(?m)^(\d+)\|(.*)$", client.ask("list", "cluster", f"name={name}", "format=ID,TRES"))
    return (rows[0][0], bool(rows[0][1])) if rows else (None, False)
