# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Asking dpkg or rpm about packages with one shell command. A module would cost ten times as much to start."""

import shlex
from typing import Any, Dict, List, Mapping, Optional, Tuple

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from ..module_utils.values import entries

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    "names": {"type": "list", "elements": "str"},
    "debian": {"type": "list", "elements": "str", "default": []},
    "redhat": {"type": "list", "elements": "str", "default": []},
}
MARK = "package manager: "
DPKG_FORMAT = r"${db:Status-Status} ${Package} ${Version}\n"


def question(wanted: Mapping[str, List[str]]) -> str:
    """``wanted`` has the names for each family. A Debian name may carry ``=VERSION``, as for apt."""
    debs = shlex.join(name.partition("=")[0] for name in wanted["debian"])
    return (
        f"export LC_ALL=C; if [ -e /etc/debian_version ]; then echo '{MARK}apt';"
        f" dpkg-query -W -f '{DPKG_FORMAT}' -- dpkg {debs};"
        f" elif command -v rpm; then command -v dnf5 && echo '{MARK}dnf5' || echo '{MARK}dnf';"
        f" rpm -q -- rpm {shlex.join(wanted['redhat'])}; fi; true"
    )


def answer(wanted: Mapping[str, List[str]], output: str) -> Dict[str, Any]:
    lines = output.splitlines()
    manager = next((line[len(MARK) :] for line in lines if line.startswith(MARK)), None)
    if manager is None:
        raise AnsibleActionFail("found neither dpkg nor rpm here; install the packages yourself, and switch that off")
    family = "debian" if manager == "apt" else "redhat"
    rows = [line.split()[1:] for line in lines if line.startswith("installed ")]
    present = {spelling for row in rows for spelling in (row[0], "=".join(row))}
    if family == "redhat":
        present = {name for name in wanted[family] if f"package {name} is not installed" not in lines}
    missing, installed = ([name for name in wanted[family] if (name in present) == there] for there in (False, True))
    return {"family": family, "manager": manager, "missing": missing, "installed": installed}


class Action(ActionBase):
    def look(self, spec: Mapping[str, Any], task_vars: Optional[Dict[str, Any]]) -> Tuple[Any, Dict[str, Any]]:
        """The task's options, and the host's answer."""
        ActionBase.run(self, None, task_vars)
        given = self.validate_argument_spec(spec)[1]  # type: ignore[no-untyped-call]
        wanted = {
            each: entries(given[each] if given["names"] is None else given["names"]) for each in ("debian", "redhat")
        }
        output = self._low_level_execute_command(question(wanted), sudoable=False)  # type: ignore[no-untyped-call]
        return given, answer(wanted, output["stdout"])

    def change(self, manager: str, names: List[str], state: str, task_vars: Optional[Dict[str, Any]]) -> Dict[str, Any]:
        arguments = {"name": names, "state": state, "update_cache": state == "present"}
        # Debian would start a daemon before it has its configuration.
        arguments.update({"policy_rc_d": 101} if state == "present" and manager == "apt" else {})
        return dict(self._execute_module(f"ansible.legacy.{manager}", arguments, task_vars=task_vars))
