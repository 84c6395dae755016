# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A whole run, from the survey to the summary. It is pure: it yields work, and is sent what came of that."""

import re
from typing import Dict, List

from ansible.utils.helpers import pct_to_int

from ...module_utils.phases import Json
from . import decide, work
from .slurm_change import SlurmChange
from .summary import Summary
from .survey import CHANGE, DRIFT, Host, Survey
from .work import Question, Steps

GPU_BATCHES = ("1", "5", "25", "100")


def run(survey: Survey, settings: Json, summary: Summary) -> Steps[None]:
    """``settings`` has the ``run``'s id and the ``trial``'s settings."""
    if survey.mode == DRIFT:
        return
    hosts = yield from _decide(survey, summary)
    lacking = [host for host in hosts if host.missing]
    if lacking and survey.mode == CHANGE and not summary.failed:
        yield from _install(survey, lacking, summary)
        hosts = yield from _decide(survey, summary)
    summary.take_survey(survey)
    if survey.mode == CHANGE and not summary.failed:
        yield from SlurmChange(survey, hosts, settings, summary).steps()
        for role in work.SURVEYED["preview"]:
            yield from _run_role(survey, role, summary)
    summary.take_the_rest(survey)


def _decide(survey: Survey, summary: Summary) -> Steps[List[Host]]:
    """The Slurm hosts that stay in the run."""
    if any(host.has_work for host in survey.reached):
        facts = [host.facts("slurmd") for host in survey.nodes]
        addresses = {each["node"]: [each["address"], each["port"]] for each in facts if each.get("address")}
        survey.asked = yield Question({"phase": "ask", "addresses": addresses})
    faults = decide.faults(survey)
    left_out = decide.left_out(survey, faults)
    hosts = [host for host in survey.reached if host.name not in left_out]
    summary.rows["pending" if left_out else "refused"] = faults
    no_room = decide.choose_canaries(survey, hosts).faults
    summary.add("refused" if survey.mode == CHANGE else "warnings", "", *no_room)
    return hosts


def _install(survey: Survey, hosts: List[Host], summary: Summary) -> Steps[None]:
    orders = {host.name: {"phase": "install"} for host in hosts}
    for batch in work.batches("packages", [list(orders)], orders):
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
