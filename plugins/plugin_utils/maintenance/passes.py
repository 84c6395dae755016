# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A run of ``maintenance``, from its request to its report. It is pure, like the procedure of ``site``."""

from typing import Dict, List, Optional, Set

from ...module_utils import hostlist
from ...module_utils.campaign import FAILED, LEFT_OUT, WAITING
from ...module_utils.phases import Json
from ...module_utils.slurm import versions
from ..cluster.survey import Host
from ..cluster.work import NO_ANSWER, Batch, Question, Steps
from . import request
from .report import NODES, Report
from .upgrade import Upgrade

#: The playbook has a play for each.
PASSES = 32
LOST = "its host was lost during its work"


class Campaign:
    """On one cluster, of which ``cluster`` has the ``scheduler``, its server if it is ``of`` one, and the ``hosts``."""

    def __init__(self, cluster: Json, settings: Json, report: Report) -> None:
        self.cluster, self._settings, self._report = cluster, settings, report
        self.answer: Json = {}
        self._ended: Set[str] = set()

    def ask(self, phase: str, **more: object) -> Steps[Optional[Json]]:
        """None after an error."""
        known = len(self.cluster["hosts"]) - len(hostlist.expand(self.answer.get("unknown", "")))
        asked = {
            **{name: self._settings[name] for name in ("campaign", "run", "action", "test", "wait", "timeout")},
            **{name: self.cluster[name] for name in ("scheduler", "hosts", "trial")},
            "module": "maintenance_step",
            "phase": phase,
            "window": request.window(self._settings["window"], known),
            "skipped": self.answer.get("skipped", self._settings["skipped"]),
            "waiting": ",".join(self.answer.get("rows", {}).get("waiting", {}).values()),
            "ended": sorted(self._ended),
            # A reboot holds a fork, and must follow at once on the question whether the node is still empty.
            "most": self._settings["forks"] if self._settings["reboot"] else None,
            "stops": False,
            **more,
        }
        answer = yield Question(self.cluster["scheduler"], asked, self.cluster["of"])
        if answer.keys() & {"lost", "error"}:
            self._report.add("failures", self.cluster["of"], answer.get("error") or f"cannot ask: {answer['lost']}")
            return None
        if "rows" in answer:
            self.answer = answer
            self._ended.update(answer["ended"])
            self._report.rows["warnings"] += answer["warnings"].items()
        return answer

    def has(self, status: str) -> bool:
        return status in self.answer.get("rows", {})

    def serve(self, passes: int, work: Json) -> Steps[None]:
        """The last question only settles."""
        results: Dict[str, str] = {}
        for number in range(passes + 1):
            answer = yield from self.ask("advance", results=results, takes=number < passes)
            if not (answer and answer["taken"]):
                return
            results = yield from self._pass(answer["taken"], work)

    def _pass(self, taken: Dict[str, List[str]], work: Json) -> Steps[Dict[str, str]]:
        """For each node, why its work has failed, or nothing."""
        # Ansible ends a run whose play loses all its hosts, so the play has one more.
        hosts = [[*taken, *[name for name in self._settings["bystanders"] if name not in taken][:1]]]
        step = {"module": "maintenance_step", "control_node": self._settings["control_node"]}
        step["controller"] = self.answer["version"]
        orders = {host: {**work, "step": {**step, "names": names}} for host, names in taken.items()}
        results = _faults((yield Batch("maintenance", orders, hosts)))
        sound = [host for host in taken if not results[host]]
        kept = (yield from self.ask("confirm", working=sound)) if sound and work["reboot"] else {"kept": []}
        due = {host: orders[host] for host in (kept or {}).get("kept", [])}
        missed = "was not rebooted, as it was no longer known to be closed and empty"
        results.update((host, missed) for host in sound if work["reboot"] and host not in due)
        results.update(_faults((yield Batch("maintenance_reboot", due, hosts))))
        return results


def _faults(answers: Json) -> Dict[str, str]:
    return {name: LOST if each == NO_ANSWER else "; ".join(Host(name, each).faults) for name, each in answers.items()}


def run(settings: Json, report: Report) -> Steps[None]:
    report.add("refused", "", *settings["faults"])
    yield Batch("maintenance_request", {}, [])
    if report.failed:
        return
    is_active = settings["action"] in ("run", "retry")
    report.is_passive = not is_active
    upgrade = Upgrade(settings, report) if settings["slurm_version"] and settings["action"] != "abort" else None
    if upgrade:
        yield from upgrade.survey()
        if is_active and not report.failed:
            yield from upgrade.heads()
        elif not report.failed:
            upgrade.preview()
    campaigns = [Campaign(cluster, settings, report) for cluster in settings["clusters"]]
    for each in campaigns:
        if not report.failed:
            yield from each.ask("look" if settings["action"] == "status" else "begin")
            _refuse_newer_nodes(each, settings["slurm_version"] if is_active else "", report)
    if is_active:
        yield from _serve(campaigns, settings, upgrade, report)
    for each in campaigns:
        _take_rows(each, report)
    _name_the_unknown(campaigns, report)
    if upgrade and is_active and not report.rows["refused"]:
        yield from upgrade.logins(campaigns[0].answer.get("versions", {}))


def _serve(campaigns: List[Campaign], settings: Json, upgrade: Optional[Upgrade], report: Report) -> Steps[None]:
    """One cluster after another. A failure on any stops all."""

    def is_stopped() -> bool:
        return report.failed or any(each.has(FAILED) for each in campaigns)

    for each in campaigns:
        if not is_stopped():
            yield from each.serve(max(1, PASSES // len(campaigns)), _work(each, settings, upgrade))
    for each in campaigns:
        if is_stopped() and each.has(WAITING) and not report.rows["refused"]:
            yield from each.ask("advance", results={}, takes=False, stops=True)


def _work(campaign: Campaign, settings: Json, upgrade: Optional[Upgrade]) -> Json:
    work = {name: settings[name] for name in ("role", "tasks", "reboot", "reboot_timeout")}
    return {**work, **(upgrade.order(settings["node_conf"]) if upgrade and campaign.answer["version"] else {})}


def _refuse_newer_nodes(campaign: Campaign, wanted: str, report: Report) -> None:
    """The controllers may be outside the run."""
    target, theirs = versions.parse(wanted), versions.parse(campaign.answer.get("version", ""))
    if target and theirs and target > theirs:
        harm = f"nodes of {wanted} would be newer than their controller of {versions.name(theirs)}"
        report.add("refused", "", f"maintenance_slurm_version: {harm}. Run it with the controllers in its limit")


def _take_rows(campaign: Campaign, report: Report) -> None:
    for kind, rows in campaign.answer.get("rows", {}).items():
        report.rows[kind] += [(host, words) for words, hosts in rows.items() for host in hostlist.expand(hosts)]


def _name_the_unknown(campaigns: List[Campaign], report: Report) -> None:
    """Each of several PBS servers knows only its own."""
    placed = {host for kind in NODES for host, _words in report.rows[kind]}
    unknown = {host for each in campaigns for host in hostlist.expand(each.answer.get("unknown", ""))}
    words = "is not a node that its scheduler shows, under this name"
    report.rows[LEFT_OUT] += [(host, words) for host in unknown - placed]
    if unknown and not placed:
        report.add("failures", "", "The scheduler knows no host of this run by the inventory's name")
