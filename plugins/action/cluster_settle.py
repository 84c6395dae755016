# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Closes a batch, and puts to the schedulers the questions that stand between it and the next."""

import uuid
from typing import Any, Dict, Optional

from ..module_utils.roles import ROLES
from ..plugin_utils.cluster import table, transport
from ..plugin_utils.cluster.backends import backend
from ..plugin_utils.cluster.calls import Calls
from ..plugin_utils.cluster.journal import Journal
from ..plugin_utils.cluster.table import SCHEDULERS, Scheduler
from ..plugin_utils.cluster.work import NO_ANSWER, Question
from ..plugin_utils.maintenance import runs

ARGUMENTS = {
    "stage": {"type": "str", "required": True},
    "asker": {"type": "str", "required": True},
    "first": {"type": "bool", "default": True},
}


class ActionModule(transport.Action):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        options = self.validate_argument_spec(ARGUMENTS)[1]  # type: ignore[no-untyped-call]
        self._journal, self._variables, self._changed = Journal(), task_vars or {}, False
        if options["first"] and options["stage"] == "survey":
            self._close_survey()
        elif options["first"]:
            self._journal.close_batch()
        asked = False
        for question in self._journal.questions():
            if not self._put(question, options["asker"]):
                break
            asked = True
        return {"changed": self._changed} if asked or options["first"] else {"skipped": True}

    def _put(self, question: Question, asker: str) -> bool:
        """Say whether the question is settled, or is left to a later host of the loop."""
        scheduler = SCHEDULERS[question.scheduler]
        able = [question.of] if question.of else self._journal.askers(scheduler, self._variables["groups"])
        if not able:
            self._journal.log({"lost": "no host that could be asked was reached", "asker": None})
            return True
        if asker not in able:
            return False
        answer = self.call(scheduler, {**question.request, **self._calls(scheduler, asker).to_ask()}, self._variables)
        if answer.keys() & {"lost", "error"} and asker != able[-1]:
            return False
        self._changed |= bool(answer.get("changed"))
        if "runs" in answer:
            answer["ended"] = [run for run in answer["runs"] if runs.has_ended(run)]
        self._journal.log({**answer, "asker": None if "lost" in answer else asker})
        return True

    def _calls(self, scheduler: Scheduler, host: str) -> Calls:
        variables = self.variables_of(host, self._variables)
        return backend(scheduler).calls(variables, self._loader, self._journal.root / "values")

    def _close_survey(self) -> None:
        groups, inventory, trials = self._variables["groups"], {}, {}
        for scheduler in table.chosen(self._variables):
            hosts = {role: list(groups.get(ROLES[role].group, [])) for role in scheduler.roles if ROLES[role].group}
            members = {name for names in hosts.values() for name in names}
            for name in members.intersection(self._variables["ansible_play_hosts"]):
                if not self._journal.has(scheduler.name, name):
                    roles = [role for role, names in hosts.items() if name in names]
                    self._journal.write(scheduler.name, name, {**NO_ANSWER, "roles": roles})
            if self._journal.has(scheduler.name, ""):
                firsts = [name for role in (scheduler.controller, scheduler.node) for name in hosts[role][:1]]
                samples = [self._calls(scheduler, name) for name in firsts or [min(members)]]
                trials[scheduler.name] = samples[0].trial(samples)
            inventory.update(hosts)
        self._journal.write("run", "hosts", list(self._variables["ansible_play_hosts_all"]))
        self._journal.write("run", "inventory", inventory)
        self._journal.write("run", "settings", {"run": uuid.uuid4().hex, "trial": trials})
