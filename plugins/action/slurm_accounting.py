# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Refuses names that YAML has changed. On their way to the host, all keys of a mapping become text."""

from typing import Any, Dict, Optional

from ansible.plugins.action.normal import ActionModule as Normal

from ..module_utils import entry
from ..module_utils.errors import Findings, Refused
from ..module_utils.slurm.accounting import declaration


class ActionModule(Normal):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        findings, prefix = Findings(), "slurm_accounting." if self._task.args.get("for_role") else ""
        for option in declaration.OPTIONS:
            declaration.check_keys_are_text(self._task.args.get(option), prefix + option, findings)
        if findings.faults:
            return {"failed": True, **entry.failure(Refused(findings.faults))}
        return dict(super().run(tmp, task_vars))  # type: ignore[no-untyped-call]
