# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads slurm_script's sources on the control node, so that one call to the host carries them all."""

from typing import Any, Dict, Sequence

from ..module_utils.errors import Findings
from ..plugin_utils import script_sources


class ActionModule(script_sources.Action):
    def fill(self, directories: Sequence[str], findings: Findings) -> Dict[str, Any]:
        sets = script_sources.declare(self._task.args, self._loader, directories, findings)
        return {} if findings.faults else script_sources.for_module(self._task.args, sets)
