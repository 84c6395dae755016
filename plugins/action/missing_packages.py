# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells which packages are missing."""

from typing import Any, Dict, Optional

from ..plugin_utils.packages import ARGUMENTS, Action


class ActionModule(Action):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        found = self.look(ARGUMENTS, task_vars)[1]
        changes = [f"package {name} is missing" for name in found["missing"] if self._task.check_mode]
        return {**found, "changed": bool(changes), "changes": changes}
