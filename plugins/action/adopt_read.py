# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads one host for ``adopt``, and keeps the answer on the control node with its secrets encrypted."""

import json
from typing import Any, Dict, Optional

from ..module_utils.phases import Json
from ..plugin_utils.adopt.reading import Reading
from ..plugin_utils.adopt.table import SOURCES, Source
from ..plugin_utils.cluster import previews, transport
from ..plugin_utils.cluster.journal import Journal
from ..plugin_utils.fleet.templating import Renderer


class ActionModule(transport.Action):
    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        self._variables = task_vars or {}
        answer: Json = {}
        for source in (source for source in SOURCES if source.roles_of(self._variables["group_names"])):
            if "lost" not in answer:
                answer = self.guarded(lambda source=source: self._read(source))
            Journal().write(f"adopt-{source.module}", self._variables["inventory_hostname"], answer)
        return {"changed": False} if "roles" in answer else {"skipped": True}

    def _variable(self, name: str) -> Any:
        given = name in self._variables
        return json.loads(Renderer(self._loader).value(name, self._variables).text) if given else None

    def _read(self, source: Source) -> Json:
        roles = source.roles_of(self._variables["group_names"])
        options = {name: value for name, value in source.options(roles, self._variable).items() if value}
        result = self.run_module(source.module, options, self._variables)
        if "config" not in result:
            return {"error": previews.reasons(result)[0]}
        told = {key: value for key, value in result.items() if key not in ("warnings", "deprecations")}
        reading, vault = Reading(self._variables["inventory_hostname"], roles), self._loader._vault
        reading.take(json.loads(json.dumps(told, default=str)), vault.encrypt if vault.secrets else None)
        return vars(reading)
