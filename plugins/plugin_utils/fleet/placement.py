# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Hosts and variables that are sound in themselves, but not where the playbooks or Slurm will look for them."""

from pathlib import Path
from typing import AbstractSet, Dict, Iterable, Iterator, Mapping, Sequence, Set, Tuple

from ...module_utils.errors import Finding, suggestion
from ...module_utils.hostlist import short_name
from . import roles, spelling
from .roles import Role
from .templating import Variables

#: A finding, and the hosts that it is about, if any.
Doubt = Tuple[Finding, Set[str]]

UNLISTED = {
    "slurmctld": Finding("slurm_config.SlurmctldHost", "does not name this host, so slurmctld would not start"),
    "slurmd": Finding("slurm_nodes", "does not list this host, so slurmd would not start"),
}


class Placement:
    """Takes one host after another, since only all of them together show what is out of place."""

    def __init__(self) -> None:
        self._readers: Dict[str, Set[str]] = {}
        self._read: Set[str] = set()
        self._unread: Dict[str, Set[str]] = {}
        self._unlisted: Dict[Finding, Set[str]] = {}
        self._names_agree = False

    def add_variables(self, host: str, own: Sequence[Role], given: Iterable[str]) -> None:
        """``given`` names the host's variables that are some role's, and ``own`` are the host's roles."""
        for role in own:
            for name in role.options:
                self._readers.setdefault(name, set()).update(role.groups)
        for name in given:
            if any(name in role.options for role in own):
                self._read.add(name)
            else:
                self._unread.setdefault(name, set()).add(host)

    def add_slurm_host(self, host: str, role: str, variables: Variables, listed: AbstractSet[str]) -> None:
        """``listed`` has the short names that slurm.conf gives to the hosts of this role."""
        address = variables.get("ansible_host")
        names = {host, address} if isinstance(address, str) else {host}
        if any(short_name(name) in listed for name in names):
            self._names_agree = True
        else:
            self._unlisted.setdefault(UNLISTED[role], set()).add(host)

    def doubts(self) -> Iterator[Doubt]:
        for name, hosts in self._unread.items():
            if name in self._readers and name not in self._read:
                groups = " or ".join(sorted(self._readers[name]))
                yield Finding(name, f"no role reads it here, and no host of the group {groups} has it"), hosts
        # An inventory may call all its hosts otherwise than they call themselves.
        if self._names_agree:
            yield from self._unlisted.items()


def misspelt_groups(groups: Mapping[str, Sequence[str]]) -> Iterator[Doubt]:
    """Hosts that the playbooks pass over."""
    empty = [name for name in roles.ALL_GROUPS if not groups.get(name)]
    served = {host for name in roles.ALL_GROUPS for host in groups.get(name, ())}
    for name, hosts in groups.items():
        hint, left_out = _hint(name, empty), set(hosts) - served
        if hint and left_out:
            yield Finding(f"group {name}", f"no playbook uses this group{hint}"), left_out


def misspelt_files(directory: Path, groups: Mapping[str, Sequence[str]]) -> Iterator[Doubt]:
    """Files in an inventory's group_vars that Ansible passes over, and that were meant for one of our groups."""
    filled = [name for name in roles.ALL_GROUPS if groups.get(name)]
    for path in sorted(directory.glob("group_vars/[!.]*")):
        name = path.name.partition(".")[0]
        hint = "" if name in (*groups, *roles.ALL_GROUPS) else _hint(name, filled)
        if hint:
            yield Finding(f"group_vars/{path.name}", f"is not read, as there is no such group{hint}"), set()


def _hint(name: str, groups: Sequence[str]) -> str:
    return "" if f"{name}_".startswith(spelling.NEIGHBOURS) else suggestion(name, groups)
