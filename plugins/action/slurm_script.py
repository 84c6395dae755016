# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads slurm_script's sources on the controller, so that one call to the host carries them all."""

from typing import Any, Dict, Mapping, Optional, Sequence

from ansible.plugins.action import ActionBase

from ..module_utils.errors import Findings, Refused
from ..module_utils.slurm.script import bundle, declaration
from ..plugin_utils import script_sources


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        findings = Findings()
        directories = script_sources.search_directories(self._loader, self._task.get_search_path(), task_vars or {})
        sets = script_sources.load(declaration.parse(self._task.args, findings), self._loader, directories, findings)
        try:
            findings.refuse_if_faulty()
        except Refused as error:
            faults = [fault._asdict() for fault in error.faults]
            return {"failed": True, "msg": str(error), "faults": faults, "changed": False, "rolled_back": False}
        in_background = bool(self._task.async_val)
        arguments = _module_arguments(self._task.args, sets)
        try:
            return dict(self._execute_module(module_args=arguments, task_vars=task_vars, wrap_async=in_background))
        finally:
            if not in_background:
                self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]


def _module_arguments(options: Mapping[str, Any], sets: Sequence[declaration.ScriptSet]) -> Dict[str, Any]:
    arguments = _without_text(options)
    if "scripts" in arguments:
        arguments["scripts"] = [_without_text(entry) for entry in arguments["scripts"]]
    else:
        arguments["type"] = sets[0].type
    return {**arguments, "bundle": bundle.pack(sets)}


def _without_text(options: Mapping[str, Any]) -> Dict[str, Any]:
    return {key: value for key, value in declaration.given(options).items() if key not in declaration.TEXT_OPTIONS}
