# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Compares what ``adopt`` has read of the hosts, and writes the inventory's files."""

import os
from pathlib import Path
from typing import Any, Dict, Mapping, Optional

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils.roles import ROLES
from ..plugin_utils.adopt.outcome import NOT_IN_RUN, Outcome
from ..plugin_utils.adopt.table import SOURCES
from ..plugin_utils.cluster.calls import LOADED
from ..plugin_utils.cluster.journal import Journal

ARGUMENTS = {"directory": {"type": "path"}}
GROUPS = [ROLES[role].group for source in SOURCES for role in source.roles]


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        given = self.validate_argument_spec(ARGUMENTS)[1]["directory"]  # type: ignore[no-untyped-call]
        variables, journal = task_vars or {}, Journal()
        groups = variables["groups"]
        sources = [source for source in SOURCES if source.hosts(groups)]
        if not sources:
            raise AnsibleActionFail(f"No host is in any of the groups {', '.join(GROUPS)}. Check -i.")
        beside = variables["hostvars"].raw_get(sources[0].hosts(groups)[0]).get("inventory_dir")
        if not (given or beside):
            raise AnsibleActionFail("The inventory is no file, so give adopt_dir.")
        directory = Path(given or beside).absolute()
        outcome = Outcome(directory, {name: role.defaults for name, role in LOADED.items()})
        for source in sources:
            answers = {
                host: journal.read(f"adopt-{source.module}", host) or NOT_IN_RUN for host in source.hosts(groups)
            }
            outcome.add(source, answers, groups.get(ROLES[source.roles[0]].group, []))
        journal.forget()
        if str(directory) in map(os.path.abspath, variables.get("ansible_inventory_sources") or []):
            outcome.said["notes"].append(
                ("", "give -i the inventory's file now, or Ansible takes files/ for inventories")
            )
        files = outcome.files()
        _write({} if self._task.check_mode else files)
        report = outcome.report(list(files), bool(self._task.check_mode))
        Display().display("\n".join(report["lines"]))
        return {"changed": bool(files), "report": report}


def _write(files: Mapping[Path, bytes]) -> None:
    """All of them, or none."""
    made = []
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(path, "xb") as handle:
                made.append(path)
                handle.write(content)
    except OSError as error:
        for path in made:
            path.unlink()
        raise AnsibleActionFail(
            f"Could not write {error.filename}: {error.strerror}. Give another adopt_dir."
        ) from None
