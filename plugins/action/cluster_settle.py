# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Closes a batch, and puts to Slurm the questions that stand between it and the next."""

import uuid
from typing import Any, Dict, Mapping, Optional

from ..module_utils.phases import Json
from ..module_utils.roles import ROLES
from ..plugin_utils.cluster import transport
from ..plugin_utils.cluster.calls import Calls
from ..plugin_utils.cluster.journal import NO_ANSWER, Journal
from ..plugin_utils.cluster.survey import DAEMONS

ARGUMENTS = {
    "stage": {"type": "str", "required": True},
    "asker": {"type": "str", "required": True},
    "first": {"type": "bool", "default": True},
    "last": {"type": "bool", "default": True},
}


class ActionModule(transport.Action):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        options = self.validate_argument_spec(ARGUMENTS)[1]  # type: ignore[no-untyped-call]
        self._journal, self._variables = Journal(), task_vars or {}
        if options["first"] and options["stage"] == "survey":
            self._close_survey()
        elif options["first"]:
            self._journal.close_batch()
        asked = False
        for question in self._journal.questions():
            answer = self.call({**question.request, "conf": self._calls(options["asker"]).conf()}, self._variables)
            if answer.keys() & {"lost", "error"} and not options["last"]:
                break
            self._journal.log({**answer, "asker": None if "lost" in answer else options["asker"]})
            asked = True
        return {"changed": False} if asked or options["first"] else {"skipped": True}

    def _calls(self, host: str) -> Calls:
        hostvars = self._variables["hostvars"]
        # Only a host of this play has the variables that an import gives the play.
        own = self._variables if host == self._variables["inventory_hostname"] else {}
        return Calls(
            {**hostvars.raw_get(host), "hostvars": hostvars, **own}, self._loader, self._journal.root / "values"
        )

    def _close_survey(self) -> None:
        groups, hosts = self._variables["groups"], list(self._variables["ansible_play_hosts_all"])
        inventory = {role: list(groups.get(ROLES[role].group, [])) for role in DAEMONS}
        for name in self._variables["ansible_play_hosts"]:
            if not self._journal.has("survey", name):
                self._journal.write(
                    "survey", name, {**NO_ANSWER, "roles": [r for r in DAEMONS if name in inventory[r]]}
                )
        self._journal.write("run", "hosts", hosts)
        self._journal.write("run", "inventory", inventory)
        self._journal.write("run", "settings", {"run": uuid.uuid4().hex, "trial": self._trial(inventory)})

    def _trial(self, inventory: Mapping[str, Any]) -> Optional[Json]:
        """The canary's variables are the nodes'. The trial's own may be on a controller too."""
        calls = [self._calls(names[0]) for names in inventory.values() if names]
        settings = [each.settings() for each in calls]
        node = calls[-1].options.get("slurmd", {})
        trial = {name: node.get(f"canary_{name}") or "" for name in ("user", "account", "partition")}
        trial["timeout"] = node.get("canary_timeout") or 120
        trial.update(canary=node.get("canary", True), wait=node.get("canary_wait") or trial["timeout"])
        trial["options"] = settings[0]["slurm_trial_options"] or settings[-1]["slurm_trial_options"]
        return trial if all(each["slurm_trial"] for each in settings) else None
