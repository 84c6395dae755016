# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One call of a scheduler's module on a host. However it ends, there is an answer."""

from typing import Any, Dict, Optional

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.phases import Json
from .. import packages
from ..fleet import messages
from ..sending import send
from . import previews
from .table import Scheduler


class Action(packages.Action):
    #: What Ansible must still hear of: the Python that it has found on the host.
    facts: Optional[Json] = None

    def call(self, scheduler: Scheduler, request: Json, task_vars: Dict[str, Any]) -> Json:
        """A request may name another ``module``."""
        return self.guarded(lambda: self._call(request.get("module", scheduler.module), request, task_vars))

    def variables_of(self, host: str, task_vars: Dict[str, Any]) -> Dict[str, Any]:
        """Any host's, not templated yet."""
        hostvars = task_vars["hostvars"]
        # hostvars lacks the variables that an import gives the play.
        of_play = {name: task_vars[name] for name in self._task.get_play().get_vars()}
        own = task_vars if host == task_vars["inventory_hostname"] else of_play
        return {**hostvars.raw_get(host), "hostvars": hostvars, **own}

    def guarded(self, call: Any) -> Json:
        try:
            return dict(call())
        except AnsibleConnectionFailure as error:
            return {"lost": messages.why_lost(str(error))}
        except AnsibleError as error:
            return {"error": previews.reasons({"msg": str(error)})[0]}

    def run_module(self, module: str, options: Json, task_vars: Dict[str, Any]) -> Json:
        return send(self, module_name=f"batchyard.hpc.{module}", module_args=options, task_vars=task_vars)

    def _call(self, module: str, request: Json, task_vars: Dict[str, Any]) -> Json:
        result = self.run_module(module, {"request": request}, task_vars)
        self.facts = result.get("ansible_facts") or self.facts
        return dict(result["answer"]) if "answer" in result else {"error": previews.reasons(result)[0]}
