# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A controller that is about to use slurmdbd for the first time, to use another, or to enforce what it holds."""

import contextlib
import os
import re
from typing import List, Optional, Tuple

from ... import files
from ...change import Plan, Step
from ...errors import Findings, HpcError, some
from ...runtime import wait_until
from .. import live, programs
from ..conf import includes
from ..conf.text import Line, setting, state_location
from . import access, controller
from .datatypes import lower
from .guards import Job
from .sacctmgr import Sacctmgr


def plan(planned: Plan, old: List[Line], new: List[Line], seconds: float, force: bool, findings: Findings) -> None:
    """slurmctld dies if slurmdbd does not answer, and from 24.11 on if it has made up a cluster id of its own.

    The steps go before all others, so that no killed run leaves slurm.conf ahead of them.
    """
    path = os.path.join(state_location(new), "clustername")
    if not access.uses_slurmdbd(new) or access.uses_slurmdbd(old) or (os.path.exists(path) and not old):
        return
    own_id = includes.read_text(path).strip().partition("|")[2]
    # Under auth/slurm, a host's commands work only once one of its daemons runs.
    can_ask = programs.find("sacctmgr") and (old or "auth/slurm" not in setting(new, "authtype"))
    client, name = access.to_slurmdbd(new, *_address(new)), lower(setting(new, "clustername"))

    def check(found: Findings) -> bool:
        """Say whether the id has to go."""
        known_id, has_past = _record(client, name) if own_id else (None, False)
        if has_past and known_id != own_id and not force:
            harm = f"the database already knows a cluster {name}, under the id {known_id} and not {own_id}"
            found.fault("slurm_config.ClusterName", f"{harm}. If that is this cluster's own past, set slurmctld_force")
        return bool(own_id) and known_id != own_id

    def prepare() -> None:
        if can_ask and not wait_until(lambda: not programs.why_silent(client.clusters), seconds, 1):
            raise HpcError(str(programs.why_silent(client.clusters)))
        found = Findings()
        stale = check(found)
        found.refuse_if_faulty()
        if stale:
            files.put(path, None)

    with contextlib.suppress(HpcError):
        check(findings)
    planned.steps.insert(0, Step("prepare slurmctld for slurmdbd", prepare))


def _address(lines: List[Line]) -> Tuple[str, str]:
    return setting(lines, "accountingstoragehost"), setting(lines, "accountingstorageport")


def guard(planned: Plan, conf: str, old: List[Line], new: List[Line]) -> None:
    """Both are asked only when the change is due, as an earlier stage may bring slurmdbd and its associations."""
    if not (old and access.uses_slurmdbd(new) and programs.find("sacctmgr")):
        return
    client, name = access.to_slurmdbd(new, *_address(new)), lower(setting(new, "clustername"))
    cure = "or set slurmctld_force"

    def check_move() -> None:
        if not client.ask("list", "cluster", f"name={name}", "format=TRES").strip():
            raise HpcError(f"the new slurmdbd has no past of the cluster {name}. Copy the database there first, {cure}")

    def check_jobs() -> None:
        jobs = [job for job in controller.queue(conf) if job.waits] if live.settings(conf, old) else []
        listing = client.ask("list", "associations", f"cluster={name}", "format=User,Account") if jobs else ""
        lost = without_association(jobs, listing)
        if lost:
            who, ids = some(sorted({job.user for job in lost})), some(job.id for job in lost)
            raise HpcError(
                f"the waiting jobs of {who} have no association, and would never start ({ids}). Add it, {cure}"
            )

    enforced = [controller.enforces(setting(lines, "accountingstorageenforce")) for lines in (old, new)]
    if enforced == [False, True]:
        planned.steps.insert(0, Step("start to enforce accounting", check_jobs, quiet=True))
    if access.uses_slurmdbd(old) and _address(old) != _address(new):
        planned.steps.insert(0, Step("move to another slurmdbd", check_move, quiet=True))


def without_association(jobs: List[Job], listing: str) -> List[Job]:
    """``listing`` has a line ``user|account`` for each. A job that names no account needs any one of its user's."""
    known = {each for user, account in re.findall(r"(?m)^(.*)\|(.*)$", listing) for each in (user, (user, account))}
    return [job for job in jobs if ((job.user, job.account) if job.account else job.user) not in known]


def _record(client: Sacctmgr, name: str) -> Tuple[Optional[str], bool]:
    """The cluster's id in the database, and whether a controller has ever reported there."""
    rows = re.findall(r"(?m)^(\d+)\|(.*)$", client.ask("list", "cluster", f"name={name}", "format=ID,TRES"))
    return (rows[0][0], bool(rows[0][1])) if rows else (None, False)
