# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What accounting must know of slurmctld, and telling it of a change that it would miss."""

import re
from functools import partial
from typing import Dict, List, Optional

from ...change import Plan, Step
from ...errors import HpcError, some
from ...runtime import Marker, wait_until
from .. import live, partitions, programs, slurmd_options
from ..conf import guards as conf_guards
from ..conf.plan import ConfChange
from ..conf.text import Line, setting
from . import access, model
from .datatypes import items, lower
from .guards import Job, Outlook
from .model import Objects, Ref
from .sacctmgr import Conf, Registration
from .table import ACCOUNT, KEYS

OWED = Marker("reconfigure-accounting", lasting=True)
#: From this version on, slurmdbd tells the controller of an account's change only for the account's own users.
MISSES_CHANGES = (23, 11)
ANSWER_SECONDS = 60
_WAITING = ("pd", "rd", "rf", "rh", "rq", "se")
#: The users of the accounts below do not inherit these.
_NOT_INHERITED = re.compile(r"Grp.*|Fairshare|Comment")


def queue(conf: str) -> List[Job]:
    """An array goes by its own id, as that of its waiting tasks may hold commas."""
    listing = programs.ask("squeue", "--noheader", "--all", "--format=%F,%t,%u,%a,%q,%P", conf=conf)
    rows = [lower(line).replace("(null)", "").split(",") for line in listing.splitlines()]
    return [Job(row[0], row[2], row[3], row[5:], row[4], row[1] in _WAITING) for row in rows if len(row) > 5]


class Controller:
    """``site`` has the lines that the roles will write. Nothing is asked before it is needed."""

    def __init__(self, found: access.Files, site: List[Line], registered: Optional[Registration]) -> None:
        self._found, self._site, self._registered = found, site, registered
        self._held: Optional[live.Settings] = None
        self._conf = Conf(found.path)
        #: A site that writes slurm.conf itself declares no partitions.
        self._declared = site if setting(site, "partitionname") else []

    def settings(self) -> live.Settings:
        """Those that it runs on, or none if it is stopped."""
        if self._held is None:
            self._held = live.settings(self._found.path, self._found.lines) if self._found.lines else self._from_afar()
        return self._held

    def _from_afar(self) -> live.Settings:
        if self._registered and self._registered.port:
            host, port = self._registered.host, str(self._registered.port)
        else:
            host, _colon, port = slurmd_options.default_server(self._site).partition(",")[0].partition(":")
        if not host or live.why_unreachable(f"{host}:{port}" if port else host, 1):
            return {}
        self._conf = access.stand_in(self._found.dbd, SlurmctldHost=host, SlurmctldPort=port)
        try:
            return {**programs.loaded_settings(self._conf.path, live.SECONDS), "hash_val": ""}
        except HpcError:
            return {}

    def is_enforcing(self) -> bool:
        """Whether it does or is about to. If nothing tells, it may."""
        told = [
            setting(lines, "accountingstorageenforce", "none") for lines in (self._site, self._found.lines) if lines
        ]
        return any(map(enforces, told)) or enforces(
            self.settings().get("accountingstorageenforce", "" if told else "all")
        )

    def starts_enforcing(self) -> bool:
        if not enforces(setting(self._site, "accountingstorageenforce")):
            return False
        return not enforces(self.settings().get("accountingstorageenforce", "all"))

    def jobs(self) -> List[Job]:
        """Slurm's own refusals see only those that have reached the database."""
        if not self.settings():
            return []
        return queue(self._conf.path)

    def partition_lines(self) -> List[Line]:
        """Those that slurmctld will have at its next start."""
        if self._declared:
            return self._declared + (self._found.lines if setting(self._declared, "include") else [])
        if self._found.lines or not self.settings():
            return self._found.lines
        shown = programs.ask("scontrol", "--all", "--oneliner", "show", "partitions", conf=self._conf.path)
        rows = re.findall(r"(?m)^PartitionName=(\S+).* QoS=(\S+)", shown)
        return [Line("", "partitionname", name, {"qos": qos}, "") for name, qos in rows]

    def plan_reconfigure(self, plan: Plan, outlook: Outlook) -> None:
        """Call it once the plan has its other steps."""
        held = self.settings()
        if "slurmdbd" not in held.get("accountingstoragetype", ""):
            plan.forget(OWED)  # It reads the database when it starts.
            return
        conf, lines = self._conf.path, self._found.lines or self._declared
        states = programs.partition_states(conf)
        if lines and "keeppartinfo" not in held.get("reconfigflags", "").lower():
            self._check_hand_made(conf_guards.hand_made(lines, lines, conf_guards.Held(list, states)), outlook)
        if live.has_other_text(held):
            outlook.findings.warn("", f"the reconfigure that this needs also loads the edits in {self._found.path}")
        lines = lines or [Line("", "partitionname", name, {}, "") for name in states]
        keeping = partitions.Keeping(conf, states, ConfChange(lines, lines, set(), []))
        work = Step("reconfigure Slurm", partial(self._reconfigure, keeping))
        plan.changes += ["slurmctld has not been told of a change to accounting"] if OWED.is_set() else []
        plan.recovery.append(work)
        plan.owe(OWED, work)
        keeping.plan_undo(plan)
        plan.result["reconfigured"] = True

    def _check_hand_made(self, names: List[str], outlook: Outlook) -> None:
        if names:
            ids = [job.id for job in self.jobs() if set(map(lower, names)) & set(job.partitions)]
            harm = f"this needs a reconfigure, which drops the partition {some(names)}, made by hand"
            outlook.harm("accounts", harm + (f", and its jobs ({some(ids)})" if ids else ""), bool(ids))

    def _reconfigure(self, keeping: partitions.Keeping) -> None:
        programs.reconfigure(self._conf.path)
        ask = partial(programs.partition_states, self._conf.path)
        if not wait_until(lambda: not programs.why_silent(ask), ANSWER_SECONDS, 0.5):
            raise HpcError(f"slurmctld does not answer afterwards: {programs.why_silent(ask)}")
        keeping.close()


def enforces(value: str) -> bool:
    return bool(set(items(value.lower())) - {"none", "no", "0", "(null)", "nojobs", "nosteps"})


def would_miss(now: Objects, wanted: Objects) -> bool:
    """Whether an account moves, or something changes that the users of an account below it inherit."""
    parents: Dict[str, Ref] = {wanted[ref].get("Parent", ""): ref for ref in model.of_kind(wanted, ACCOUNT)}
    for ref in model.of_kind(now.keys() & wanted.keys(), ACCOUNT):
        keys = [key for key in model.differing(ref, now[ref], wanted[ref]) if not KEYS[ACCOUNT][key].is_shared]
        if "Parent" in keys or (ref.name in parents and not all(map(_NOT_INHERITED.fullmatch, keys))):
            return True
    return False
