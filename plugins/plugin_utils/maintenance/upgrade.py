# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The order of an upgrade of Slurm around its campaign, and what forbids one. Pure."""

from typing import Dict, Iterator, List, Mapping

from ...module_utils.phases import Json
from ...module_utils.slurm import versions
from ..cluster import work
from ..cluster.survey import Host, Row
from ..cluster.work import Steps
from ..fleet.messages import fold
from .report import Report

VARIABLE = "maintenance_slurm_version"
HEADS = ("slurmdbd", "slurmctld")


def refusals(wanted: str, groups: Mapping[str, List[str]], answers: Mapping[str, Json]) -> Iterator[Row]:
    """``groups`` are the inventory's, and ``answers`` the surveys of those hosts that are in the run."""
    target = versions.parse(wanted) or (0, 0)
    heads = [name for role in HEADS for name in groups[role]]
    for name, answer in answers.items():
        why = _obstacle(wanted, answer, name in heads)
        if not why and name in heads and answer["names"]:
            accounting = versions.parse(answer.get("slurmdbd", wanted))
            if not answers.keys() >= set(heads):
                why = f"the run must have slurmdbd and all controllers: {fold(heads)}"
            elif not groups["slurmdbd"] and not (accounting and accounting >= target):
                why = f"its slurmdbd is not known to have {wanted}. Upgrade that first, or put it in the group slurmdbd"
        if why:
            yield name, f"{VARIABLE}: {why}"
    for release, nodes in next(filter(None, (each.get("nodes") for each in answers.values())), {}).items():
        own = versions.parse(release) or target
        if own > target or not versions.reaches(target, own):
            yield fold(nodes), f"{VARIABLE}: a controller of {wanted} would not work with their slurmd of {release}"


def _obstacle(wanted: str, answer: Json, is_head: bool) -> str:
    """A login node may be away, and may skip releases."""
    if "release" not in answer:
        return f"it cannot be asked for its version: {answer.get('lost') or answer['error']}" if is_head else ""
    target, release = versions.parse(wanted), versions.parse(answer["release"] or "")
    if target and release and release > target:
        return f"it has {answer['release']}, and there is no way back to {wanted}"
    if target and release and is_head and not versions.reaches(target, release):
        stop = versions.name(versions.next_stop(release))
        return f"Slurm cannot go from {answer['release']} to {wanted}. Upgrade to {stop} first"
    return str(answer["obstacle"])


class Upgrade:
    def __init__(self, settings: Json, report: Report) -> None:
        self._settings, self._report, self._groups = settings, report, settings["groups"]
        self._request = {"module": "maintenance_step", "version": settings["slurm_version"]}
        self._answers: Dict[str, Json] = {}

    def _hosts(self, *roles: str) -> List[str]:
        names = dict.fromkeys(name for role in roles for name in self._groups[role])
        return [name for name in names if name in self._settings["confs"]]

    def _is_due(self, name: str) -> bool:
        return bool(self._answers[name].get("names") or self._answers[name].get("stale"))

    def survey(self) -> Steps[None]:
        confs = self._settings["confs"]
        users = dict.fromkeys(self._groups["slurmctld"], self._settings["test_user"])
        orders = {name: {**self._request, "phase": "survey", "conf": confs[name]} for name in confs}
        orders = {name: {**order, "user": users.get(name, "")} for name, order in orders.items()}
        for batch in work.batches("slurm_versions", [list(orders)], orders):
            self._answers = yield batch
        self._report.rows["refused"] += refusals(self._settings["slurm_version"], self._groups, self._answers)

    def heads(self) -> Steps[None]:
        """An old backup understands a new primary's answers. A new backup would take over from an old primary."""
        controllers = sorted(self._hosts("slurmctld"), key=lambda name: not self._answers[name]["is_primary"])
        yield from self._upgrade("slurm_database", [[name] for name in self._hosts("slurmdbd") if self._is_due(name)])
        due = [name for name in dict.fromkeys([*controllers, *self._hosts("slurmdbd")]) if self._is_due(name)]
        yield from self._upgrade("slurm_heads", [[name] for name in due])

    def logins(self, versions_now: Mapping[str, str]) -> Steps[None]:
        """A newer srun cannot start a step on an older node. ``versions_now`` has each version's nodes."""
        others = {name for role in (*HEADS, "slurmd") for name in self._groups[role]}
        names = [name for name in self._hosts("slurm_login") if name not in others]
        self._report.rows["pending"] += [
            (name, "is out of reach") for name in names if "release" not in self._answers[name]
        ]
        due, target = list(filter(self._is_due, names)), versions.parse(self._settings["slurm_version"])
        older = [nodes for version, nodes in versions_now.items() if (versions.parse(version) or target) != target]
        if older or self._report.failed:
            why = f"until Slurm on {','.join(older)} is upgraded" if older else "while the campaign is stopped"
            self._report.rows["pending"] += [(name, f"keeps its Slurm {why}") for name in due]
        else:
            yield from self._upgrade("slurm_logins", work.growing(due, (1, 8, 64)))

    def _upgrade(self, stage: str, waves: List[List[str]]) -> Steps[None]:
        orders = {name: self.order(self._settings["confs"][name]) for wave in waves for name in wave}
        for batch in work.batches(stage, waves, orders):
            if self._report.failed:
                return
            for name, answer in (yield batch).items():
                faults = Host(name, answer).faults
                self._report.add("failures", name, *faults)
                self._report.add("upgraded", name, *([] if faults else [f"to Slurm {self._request['version']}"]))

    def order(self, conf: str) -> Json:
        return {"upgrade": {**self._request, "conf": conf}}

    def preview(self) -> None:
        due = [name for name in self._answers if self._is_due(name)]
        self._report.rows["pending"] += [(name, f"is yet to get Slurm {self._request['version']}") for name in due]
