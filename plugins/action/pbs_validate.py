# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the hooks' files on the control node, so that they are judged too."""

from typing import Any, Dict, Optional

from ..plugin_utils import pbs_sources
from ..plugin_utils.script_sources import SourceReader


def _fill(given: pbs_sources.Options, reader: SourceReader) -> pbs_sources.Options:
    config = given.get("config")
    return {**given, "config": pbs_sources.of_server(config, reader)} if isinstance(config, dict) else given


class ActionModule(pbs_sources.Action):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        return self.send(_fill, task_vars)
