# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Does one host's share of a stage, and notes the answer in the run's journal."""

from typing import Any, Dict, List, Optional

from ..module_utils.phases import Json
from ..module_utils.roles import ROLES
from ..plugin_utils import packages
from ..plugin_utils.cluster import previews, table, transport
from ..plugin_utils.cluster.backends import backend
from ..plugin_utils.cluster.calls import Calls
from ..plugin_utils.cluster.journal import Journal
from ..plugin_utils.cluster.survey import CHANGE, CHECK, DRIFT, Host
from ..plugin_utils.cluster.table import Scheduler
from ..plugin_utils.fleet.templating import Renderer

ARGUMENTS = {
    "stage": {"type": "str", "required": True},
    "drift": {"type": "bool", "default": False},
    "roles": {"type": "list", "elements": "str", "default": []},
}
ASKING_NODES = 3


class ActionModule(transport.Action):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        options = self.validate_argument_spec(ARGUMENTS)[1]  # type: ignore[no-untyped-call]
        self._journal, self._variables = Journal(), task_vars or {}
        stage, name = options["stage"], self._variables["inventory_hostname"]
        self._mode = DRIFT if options["drift"] else CHECK if self._task.check_mode else CHANGE
        order = self._journal.read("orders", name)
        if options["roles"]:
            answers = {"preview" if stage == "preview" else "answers": self._registered(options["roles"])}
        elif stage == "survey":
            answers = {each.name: self._survey(each) for each in self._own_schedulers()}
        elif order is None:
            return {"skipped": True}
        else:
            scheduler = table.of_stage(stage)
            installs = order["phase"] == "install"
            answers = {"answers": self._install(scheduler) if installs else self._send(scheduler, order)}
        parts = [part for answer in answers.values() for part in answer.get("parts", {}).values()]
        diff = [each for part in parts for each in part.pop("diff", [])]
        for folder, answer in answers.items():
            self._journal.write(folder, name, answer)
        silent = options["roles"] or (stage == "survey" and self._mode == CHANGE)
        return self._result([Host(name, answer) for answer in answers.values()], "" if silent else stage, diff)

    def _result(self, told: List[Host], stage: str, diff: List[Json]) -> Json:
        result: Json = {"ansible_facts": self.facts} if self.facts else {}
        if told[0].lost:
            return {"skipped": True, "msg": f"unreachable: {told[0].lost}"}
        if not stage or stage.endswith("packages"):
            return {**result, "changed": bool(stage) and not told[0].missing}
        changes = [text for host in told for text in host.changes]
        return {**result, "changed": bool(changes or told[0].answer.get("changed")), "changes": changes, "diff": diff}

    def _own_schedulers(self) -> List[Scheduler]:
        groups = self._variables["group_names"]
        return [each for each in table.chosen(self._variables) if any(ROLES[r].group in groups for r in each.roles)]

    def _registered(self, roles: Any) -> Json:
        answer = {**previews.answer(roles, self._variables), "mode": self._mode}
        if "amd_gpu_batches" in self._variables:
            answer["batches"] = Renderer(self._loader).value("amd_gpu_batches", self._variables).text
        return answer

    def _calls(self, scheduler: Scheduler) -> Calls:
        return backend(scheduler).calls(self._variables, self._loader, self._journal.root / "values")

    def _stands_in(self, scheduler: Scheduler, in_run: List[str]) -> bool:
        """With no controller in the run, its first few hosts ask."""
        controllers = set(self._variables["groups"].get(ROLES[scheduler.controller].group, []))
        return self._variables["inventory_hostname"] in in_run[:ASKING_NODES] and controllers.isdisjoint(in_run)

    def _survey(self, scheduler: Scheduler) -> Json:
        calls = self._calls(scheduler)
        calls.settings()
        calls.warn_of_misspellings()
        in_run = self._journal.read("run", "hosts") or self._variables["ansible_play_hosts_all"]
        asks = scheduler.controller in calls.roles or self._stands_in(scheduler, in_run)
        wanted = calls.packages()
        request = {
            "phase": "survey",
            "calls": calls.make(calls.for_survey(in_run, self._mode), self._task.get_search_path()),
            "diff": bool(self._task.diff) and self._mode != CHANGE,
            "note_secrets": self._mode == CHANGE,
            "ask": calls.to_ask() if asks else None,
            "packages": packages.question(wanted) if any(wanted.values()) else "",
        }
        answer = self.call(scheduler, request, self._variables)
        said = answer.pop("packages", "")
        if "parts" in answer:
            calls.heed(answer)
            wanted = calls.packages()
        return {
            **answer,
            **(
                self.guarded(lambda: packages.answer(wanted, said)) if "parts" in answer and request["packages"] else {}
            ),
            "mode": self._mode,
            "roles": calls.roles,
            "given": {role: {name: each.get(name) for name in calls.given} for role, each in calls.options.items()},
            "faults": [str(fault) for fault in dict.fromkeys(calls.findings.faults)],
            "warnings": [str(warning) for warning in calls.findings.warnings],
        }

    def _install(self, scheduler: Scheduler) -> Json:
        found = self._journal.read(scheduler.name, self._variables["inventory_hostname"])
        done = self.guarded(lambda: self.change(found["manager"], found["missing"], "present", self._variables))
        if done.get("failed"):
            return {"error": previews.reasons(done)[0]}
        return {key: done[key] for key in ("lost", "error") if key in done} or self._survey(scheduler)

    def _send(self, scheduler: Scheduler, order: Json) -> Json:
        request = {**order, "diff": bool(self._task.diff), "calls": []}
        if order.get("calls"):
            calls = self._calls(scheduler)
            request["calls"] = calls.make(order["calls"], self._task.get_search_path())
            if calls.findings.faults:
                return {"faults": [str(fault) for fault in calls.findings.faults]}
        return self.call(scheduler, request, self._variables)
