# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the hooks' files on the control node, so that they are checked too."""

from typing import Sequence

from ..module_utils.errors import Findings
from ..plugin_utils import pbs_sources, script_sources


class ActionModule(script_sources.Action):
    def fill(self, directories: Sequence[str], findings: Findings) -> pbs_sources.Options:
        given, reader = dict(self._task.args), script_sources.SourceReader(self._loader, directories, findings)
        config = given.get("config")
        return {**given, "config": pbs_sources.of_server(config, reader)} if isinstance(config, dict) else given
