# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Has slurm_info read the names of files as the modules that write them do."""

from typing import Any, Dict, Sequence

from ..module_utils.errors import Findings
from ..plugin_utils import script_sources


class ActionModule(script_sources.Action):
    def fill(self, directories: Sequence[str], findings: Findings) -> Dict[str, Any]:
        return dict(self._task.args)
