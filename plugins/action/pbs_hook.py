# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the hooks' files on the control node."""

from typing import Sequence

from ..module_utils.errors import Findings
from ..plugin_utils import file_sources, pbs_sources
from ..plugin_utils.script_sources import SourceReader


class ActionModule(file_sources.Action):
    def fill(self, directories: Sequence[str], findings: Findings) -> pbs_sources.Options:
        given, reader = dict(self._task.args), SourceReader(self._loader, directories, findings)
        return {**given, "hooks": pbs_sources.of_hooks(given.get("hooks"), "hooks", reader)}
