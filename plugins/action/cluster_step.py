# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Does one host's share of a stage, and notes the answer in the run's journal."""

from typing import Any, Dict, Optional

from ..module_utils.phases import Json
from ..module_utils.roles import ROLES
from ..plugin_utils import packages
from ..plugin_utils.cluster import previews, transport
from ..plugin_utils.cluster.calls import Calls
from ..plugin_utils.cluster.journal import Journal
from ..plugin_utils.cluster.survey import CHANGE, CHECK, DAEMONS, DRIFT, KEYS, SCRIPTS, Host
from ..plugin_utils.fleet.templating import Renderer

ARGUMENTS = {
    "stage": {"type": "str", "required": True},
    "drift": {"type": "bool", "default": False},
    "roles": {"type": "list", "elements": "str", "default": []},
}
#: The options that the procedure needs of each host.
GIVEN = ("force", "wait", "canary_on_busy")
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
            answer = self._registered(options["roles"])
        elif stage == "survey":
            answer = self._survey()
        elif order is None:
            return {"skipped": True}
        else:
            answer = self._install() if order["phase"] == "install" else self._send(order)
        diff = [each for part in answer.get("parts", {}).values() for each in part.pop("diff", [])]
        surveying = stage in ("preview", "survey")
        self._journal.write(stage if surveying else "answers", name, answer)
        host = Host(name, answer)
        result: Json = {"ansible_facts": self.facts} if self.facts else {}
        if host.lost:
            return {"skipped": True, "msg": f"unreachable: {host.lost}"}
        if options["roles"] or (surveying and self._mode == CHANGE):
            return {**result, "changed": False}
        if stage == "packages":
            return {**result, "changed": not host.missing}
        return {**result, "changed": bool(host.changes or answer.get("changed")), "changes": host.changes, "diff": diff}

    def _registered(self, roles: Any) -> Json:
        answer = {**previews.answer(roles, self._variables), "mode": self._mode}
        if "amd_gpu_batches" in self._variables:
            answer["batches"] = Renderer(self._loader).value("amd_gpu_batches", self._variables).text
        return answer

    def _calls(self) -> Calls:
        return Calls(self._variables, self._loader, self._journal.root / "values")

    def _survey(self) -> Json:
        calls, groups = self._calls(), self._variables["groups"]
        calls.settings()
        in_run = self._journal.read("run", "hosts") or self._variables["ansible_play_hosts_all"]
        parts: Dict[str, Json] = {part: {} for part in (*KEYS, *SCRIPTS, *DAEMONS)}
        parts["slurmd_scripts"]["probe"] = calls.options.get("slurmd", {}).get("canary", False)
        if "slurmctld" in calls.options:
            # The scripts will be on every node of the run before the controller changes.
            nodes = set(groups.get(ROLES["slurmd"].group, []))
            parts["slurmctld"]["scripts_on"] = sorted(nodes if self._mode == DRIFT else nodes.intersection(in_run))
        stands_in = self._variables["inventory_hostname"] in in_run[:ASKING_NODES]
        asks = "slurmctld" in calls.roles or (stands_in and set(groups.get("slurmctld", [])).isdisjoint(in_run))
        wanted = calls.packages()
        request = {
            "phase": "survey",
            "calls": calls.make(parts, self._task.get_search_path()),
            "diff": bool(self._task.diff) and self._mode != CHANGE,
            "conf": calls.conf() if asks else "",
            "packages": packages.question(wanted) if any(wanted.values()) else "",
        }
        answer = self.call(request, self._variables)
        said = answer.pop("packages", "")
        return {
            **answer,
            **(
                self.guarded(lambda: packages.answer(wanted, said)) if "parts" in answer and request["packages"] else {}
            ),
            "mode": self._mode,
            "roles": calls.roles,
            "given": {role: {name: each.get(name) for name in GIVEN} for role, each in calls.options.items()},
            "faults": [str(fault) for fault in dict.fromkeys(calls.findings.faults)],
            "warnings": [str(warning) for warning in calls.findings.warnings],
        }

    def _install(self) -> Json:
        found = self._journal.read("survey", self._variables["inventory_hostname"])
        done = self.guarded(lambda: self.change(found["manager"], found["missing"], "present", self._variables))
        if done.get("failed"):
            return {"error": previews.reasons(done)[0]}
        return {key: done[key] for key in ("lost", "error") if key in done} or self._survey()

    def _send(self, order: Json) -> Json:
        request = {**order, "diff": bool(self._task.diff), "calls": []}
        if order.get("calls"):
            calls = self._calls()
            request["calls"] = calls.make(order["calls"], self._task.get_search_path())
            if calls.findings.faults:
                return {"faults": [str(fault) for fault in calls.findings.faults]}
        return self.call(request, self._variables)
