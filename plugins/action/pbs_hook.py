# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the hooks' files on the control node."""

from typing import Any, Dict, Optional

from ..plugin_utils import pbs_sources


class ActionModule(pbs_sources.Action):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        return self.send(
            lambda given, reader: {**given, "hooks": pbs_sources.of_hooks(given.get("hooks"), "hooks", reader)},
            task_vars,
        )
