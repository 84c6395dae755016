# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads slurm_script's sources on the control node, so that one call to the host carries them all."""

from typing import Any, Dict, Optional

from ansible.plugins.action import ActionBase

from ..module_utils import roles
from ..module_utils.errors import Findings
from ..plugin_utils import script_sources


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        findings = Findings(names=roles.variable_names(self._task.args))
        directories = script_sources.search_directories(self._loader, self._task.get_search_path(), task_vars or {})
        sets = script_sources.declare(self._task.args, self._loader, directories, findings)
        arguments = {} if findings.faults else script_sources.for_module(self._task.args, sets)
        return script_sources.send(self, arguments, findings, task_vars)
