# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Asks for packages with one shell command. Packing and starting a module would cost ten times as much."""

from typing import Any, Dict, Optional

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from ..module_utils.errors import HpcError
from ..module_utils.values import entries
from ..plugin_utils import packages

ARGUMENTS = {
    "names": {"type": "list", "elements": "str"},
    "debian": {"type": "list", "elements": "str", "default": []},
    "redhat": {"type": "list", "elements": "str", "default": []},
}


class ActionModule(ActionBase):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        given = self.validate_argument_spec(ARGUMENTS)[1]  # type: ignore[no-untyped-call]
        names = given["names"]
        wanted = {family: entries(given[family] if names is None else names) for family in ("debian", "redhat")}
        question = packages.question(wanted)
        output = self._low_level_execute_command(question, sudoable=False)  # type: ignore[no-untyped-call]
        try:
            result = packages.answer(wanted, output["stdout"])
        except HpcError as error:
            raise AnsibleActionFail(f"{error}. {output['stderr']}".strip()) from None
        changes = [f"package {name} is missing" for name in result["missing"] if self._task.check_mode]
        return {**result, "changed": bool(changes), "changes": changes}
