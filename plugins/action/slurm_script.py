# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads slurm_script's sources on the control node, so that one call to the host carries them all."""

from typing import Any, Dict, Optional

from ansible.plugins.action import ActionBase

from ..module_utils import entry, roles
from ..module_utils.errors import Findings, Refused
from ..plugin_utils import script_sources


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        findings = Findings(names=roles.variable_names(self._task.args))
        directories = script_sources.search_directories(self._loader, self._task.get_search_path(), task_vars or {})
        sets = script_sources.declare(self._task.args, self._loader, directories, findings)
        try:
            findings.refuse_if_faulty()
        except Refused as error:
            return {"failed": True, **entry.failure(error)}
        in_background = bool(self._task.async_val)
        arguments = script_sources.for_module(self._task.args, sets)
        try:
            return dict(self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=in_background))
        finally:
            if not in_background:
                self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
