# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks the roles' variables for many hosts, on the control node."""

from typing import Any, Dict, Optional

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils import values
from ..plugin_utils import script_sources
from ..plugin_utils.fleet import roles
from ..plugin_utils.fleet.arguments import FAULT, NOT_JUDGED, WARNING
from ..plugin_utils.fleet.validation import Validation

ARGUMENTS = {
    "pbs_flavor": {"type": "str", "choices": ["auto", "torque", "openpbs"], "default": "auto"},
    "fail_on_warnings": {"type": "bool", "default": False},
    "ignore_variables": {"type": "raw"},
}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        options = self.validate_argument_spec(ARGUMENTS)[1]  # type: ignore[no-untyped-call]
        context = task_vars or {}
        validation = Validation(self._loader, options["pbs_flavor"], values.entries(options["ignore_variables"]))
        for host in context["ansible_play_hosts_all"]:
            variables = {**context["hostvars"].raw_get(host), "hostvars": context["hostvars"]}
            directories = script_sources.search_directories(self._loader, self._task.get_search_path(), variables)
            validation.add_host(host, variables, directories)
        validation.finish(context["groups"])
        message = validation.summary() if validation.hosts else roles.NO_HOSTS
        Display().display("\n".join([*validation.lines(), message]))
        faults, warnings = validation.count(FAULT), validation.count(WARNING)
        return {
            "changed": False,
            "failed": bool(faults or (warnings and options["fail_on_warnings"]) or not validation.hosts),
            "msg": message,
            "counts": {
                "hosts": len(validation.hosts),
                "faults": faults,
                "warnings": warnings,
                "not_judged": validation.count(NOT_JUDGED),
            },
        }
