# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looks for packages, and starts the package manager only if there is something to do."""

from typing import Any, Dict, Optional

from ..plugin_utils import packages

ARGUMENTS = {
    **packages.ARGUMENTS,
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "prefix": {"type": "str"},
    "user_id": {"type": "int"},
    "config": {"type": "dict"},
}


class ActionModule(packages.Action):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        given, found = self.look(ARGUMENTS, task_vars)
        wanted = given["state"] == "present"
        names = found["missing"] if wanted else [name.partition("=")[0] for name in found["installed"]]
        changes = [packages.phrase(name) if wanted else f"package {name} is not wanted" for name in names]
        if not names or self._task.check_mode:  # apt cannot preview on a bare host.
            return {"changed": bool(names), "changes": changes}
        done = self.change(found["manager"], names, given["state"], task_vars)
        self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]
        return {**done, "changes": changes}
