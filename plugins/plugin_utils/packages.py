# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Asking dpkg or rpm about packages with one shell command. A module would cost ten times as much to start."""

import operator
import re
import shlex
from typing import Any, Dict, List, Mapping, Optional, Set, Tuple

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from ..module_utils.hostlist import natural_key
from ..module_utils.values import entries
from . import slurm_packages

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    "names": {"type": "list", "elements": "str"},
    "debian": {"type": "list", "elements": "str", "default": []},
    "redhat": {"type": "list", "elements": "str", "default": []},
}
MARK = "package manager: "
DPKG_FORMAT = r"${db:Status-Status} ${Package} ${Version}\n"
RPM_FORMAT = r"installed %{NAME} %{VERSION}-%{RELEASE}\n"
_BOUND = re.compile(r"\s*([<>]=?|=)\s*(?:[0-9]+:)?")
_COMPARE = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
#: Stands among the missing packages for Slurm's user, which must be there before a package makes it with another id.
_USER = re.compile(r"user (\S+) with uid ([0-9]+)")

#: The names for each family of systems. Slurm's roles add a ``prefix``, and the name and id of a ``user``.
Wanted = Mapping[str, List[str]]


def question(wanted: Wanted) -> str:
    """A name may carry a version, as in ``slurmd=24.11.5-4`` for apt and ``slurm >= 23.11`` for dnf."""
    debs, rpms = (
        shlex.join([*(_BOUND.split(name)[0] for name in wanted[family]), *slurm_packages.BASES[family]])
        for family in ("debian", "redhat")
    )
    user = "".join(f'echo "uid $(id -u -- {shlex.quote(name)})";' for name in wanted.get("user", [])[:1])
    return (
        f"export LC_ALL=C; if [ -e /etc/debian_version ]; then echo '{MARK}apt';"
        f" dpkg-query -W -f '{DPKG_FORMAT}' -- dpkg {debs};"
        f" elif command -v rpm; then command -v dnf5 && echo '{MARK}dnf5' || echo '{MARK}dnf';"
        f" rpm -q --qf '{RPM_FORMAT}' -- rpm {rpms}; fi; {slurm_packages.QUESTION} {user} true"
    )


def answer(wanted: Wanted, output: str) -> Dict[str, Any]:
    lines = output.splitlines()
    manager = next((line[len(MARK) :] for line in lines if line.startswith(MARK)), "")
    family = "debian" if manager == "apt" else "redhat"
    rows = [line.split()[1:] for line in lines if line.startswith("installed ")]
    is_there = _has_deb if family == "debian" else _has_rpm
    installed = [name for name in wanted[family] if manager and is_there(name, rows, set(lines))]
    lacking = [name for name in wanted[family] if name not in installed]
    missing = slurm_packages.to_install(lacking, {row[0] for row in rows}, lines, bool(wanted.get("prefix")))
    if missing and not manager:
        raise AnsibleActionFail("found neither dpkg nor rpm here; install the packages yourself, and switch that off")
    missing = [*_missing_user(wanted.get("user", []), lines), *missing]
    return {"family": family, "manager": manager, "missing": missing, "installed": installed}


def phrase(missing: str) -> str:
    return f"{missing} is missing" if _USER.fullmatch(missing) else f"package {missing} is missing"


def _has_deb(name: str, rows: List[List[str]], _lines: Set[str]) -> bool:
    return any(name in (row[0], "=".join(row)) for row in rows)


def _has_rpm(wanted: str, rows: List[List[str]], lines: Set[str]) -> bool:
    name, *bound = _BOUND.split(wanted, maxsplit=1)
    if not bound:
        return f"package {name} is not installed" not in lines
    versions = [row[1] if "-" in bound[1] else row[1].partition("-")[0] for row in rows if row[0] == name]
    return any(_COMPARE[bound[0]](natural_key(version), natural_key(bound[1])) for version in versions)


def _missing_user(user: List[str], lines: List[str]) -> List[str]:
    found = next((line[len("uid ") :].strip() for line in lines if line.startswith("uid ")), "")
    if user and found and found != user[1]:
        raise AnsibleActionFail(f"slurm_user_id: is {user[1]}, but {user[0]} has uid {found} here, and keeps it")
    return [f"user {user[0]} with uid {user[1]}"] if user and not found else []


class Action(ActionBase):
    def look(self, spec: Mapping[str, Any], task_vars: Optional[Dict[str, Any]]) -> Tuple[Any, Dict[str, Any]]:
        """The task's options, and the host's answer."""
        ActionBase.run(self, None, task_vars)
        given = self.validate_argument_spec(spec)[1]  # type: ignore[no-untyped-call]
        wanted = {
            each: entries(given[each] if given["names"] is None else given["names"]) for each in ("debian", "redhat")
        }
        wanted.update(slurm_packages.of_site(given))
        output = self._low_level_execute_command(question(wanted), sudoable=False)  # type: ignore[no-untyped-call]
        return given, answer(wanted, output["stdout"])

    def change(self, manager: str, names: List[str], state: str, task_vars: Optional[Dict[str, Any]]) -> Dict[str, Any]:
        """Make a missing user, and then call the package manager. The first failure is the result."""
        calls: List[Tuple[str, Dict[str, Any]]] = []
        for user, uid in (match.groups() for match in map(_USER.fullmatch, names) if match):
            account = {
                "uid": uid,
                "group": user,
                "shell": "/sbin/nologin",
                "home": "/nonexistent",
                "create_home": False,
            }
            calls += [("group", {"name": user, "gid": uid}), ("user", {"name": user, "system": True, **account})]
        names = [name for name in names if not _USER.fullmatch(name)]
        arguments = {"name": names, "state": state, "update_cache": state == "present"}
        if state == "present" and manager == "apt":
            # Debian would start a daemon before it has its configuration, and remove what conflicts with it.
            arguments.update(policy_rc_d=101, fail_on_autoremove=True)
        done: Dict[str, Any] = {}
        for module, options in calls + ([(manager, arguments)] if names else []):
            if not done.get("failed"):
                done = dict(self._execute_module(f"ansible.legacy.{module}", options, task_vars=task_vars))
        return done
