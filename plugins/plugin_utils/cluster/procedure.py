# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A whole run, from the survey to the summary. It is pure: it yields work, and is sent what came of that."""

import re
from typing import Any, Dict, List

from ansible.utils.helpers import pct_to_int

from ...module_utils.phases import Json
from . import work
from .backends import backend
from .change import Change
from .summary import Summary
from .survey import CHANGE, DRIFT, Cluster, Host, Survey
from .table import PREVIEWED
from .work import Steps

GPU_BATCHES = ("1", "5", "25", "100")


def run(survey: Survey, settings: Json, summary: Summary) -> Steps[None]:
    if survey.mode == DRIFT:
        return
    changes = yield from _decide(survey, settings, summary)
    lacking = [(change.survey, [host for host in change.hosts.values() if host.missing]) for change in changes]
    if any(hosts for _cluster, hosts in lacking) and survey.mode == CHANGE and not summary.failed:
        for cluster, hosts in lacking:
            yield from _install(cluster, hosts, summary)
        changes = yield from _decide(survey, settings, summary)
    summary.take_survey(survey)
    if survey.mode == CHANGE and not summary.failed:
        yield from _change(changes, summary)
        for role in PREVIEWED:
            yield from _run_role(survey, role, summary)
    summary.take_the_rest(survey)
    for change in changes:
        change.conclude()


def _decide(survey: Survey, settings: Json, summary: Summary) -> Steps[List[Change[Any]]]:
    changes = []
    summary.rows.update(
        pending=[], refused=[(host.name, each) for host in survey.others.values() for each in host.faults]
    )
    for cluster in survey.clusters:
        if any(host.has_work for host in cluster.reached):
            yield from cluster.ask()
        change = backend(cluster.scheduler).change(cluster, settings, summary)
        summary.rows["pending" if change.left_out else "refused"] += change.faults
        summary.add("refused" if survey.mode == CHANGE else "warnings", "", *change.obstacles())
        changes.append(change)
    return changes


def _change(changes: List[Change[Any]], summary: Summary) -> Steps[None]:
    """One scheduler after another. Each is undone by itself."""
    proven: List[str] = []
    for change in changes:
        if summary.failed:
            waiting = [name for name, host in change.hosts.items() if host.has_work]
            summary.rows["pending"] += [(name, f"the run ended before {change.scheduler.title}") for name in waiting]
            continue
        yield from change.steps()
        summary.add("left", "", *(f"the change to {title}, which was proven" for title in proven if summary.failed))
        proven += [change.scheduler.title] if change.sent else []


def _install(survey: Cluster, hosts: List[Host], summary: Summary) -> Steps[None]:
    orders = {host.name: {"phase": "install"} for host in hosts}
    for batch in work.batches(f"{survey.scheduler.prefix}packages", [list(orders)], orders):
        for name, answer in (yield batch).items():
            before = survey.hosts[name]
            lost = {"lost": "", "error": f"was lost during its step: {answer['lost']}"} if "lost" in answer else {}
            survey.hosts[name] = now = Host(name, {**before.answer, **answer, **lost})
            summary.add("installed", name, *(each for each in before.missing if each not in now.missing))
            if now.missing and not now.faults:
                now.answer["error"] = f"{', '.join(now.missing)} is still missing after its installation"


def _run_role(survey: Survey, role: str, summary: Summary) -> Steps[None]:
    """These roles undo their own tasks. The first batch with a failure is the last."""
    hosts = [host for host in survey.others.values() if host.changing([role]) and not host.lost]
    orders: Dict[str, Json] = {host.name: {} for host in hosts}
    sizes = [len(hosts) or 1]
    if hosts and role == "amd_k8s_device_plugin":
        # A list, or the text that -e and a survey make of one.
        given = re.findall(r"\d+%?", str(hosts[0].answer.get("batches"))) or GPU_BATCHES
        sizes = [pct_to_int(size, len(hosts)) or len(hosts) for size in given]
    for batch in work.batches(role, work.growing(orders, sizes), orders):
        if summary.rows["failures"]:
            summary.rows["pending"] += [(name, f"the run ended before {role} got here") for name in batch.orders]
            continue
        for name, answer in (yield batch).items():
            if not summary.take_step(Host(name, answer)):
                summary.add("left", name, f"what {role} had changed before the task that failed")
