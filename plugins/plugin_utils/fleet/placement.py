# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Hosts and variables that are sound in themselves, but not where the playbooks or Slurm will look for them."""

from pathlib import Path
from typing import Dict, Iterable, Iterator, List, Mapping, Optional, Sequence, Set, Tuple

from ...module_utils.errors import Finding, Findings, suggestion
from ...module_utils.hostlist import short_name
from ...module_utils.roles import GROUPS
from ...module_utils.slurm.conf import nodes
from ...module_utils.slurm.conf.text import Line, setting
from . import peers, spelling
from .roles import Loaded
from .templating import Variables

#: A finding, and the hosts that it is about, if any.
Remark = Tuple[Finding, Set[str]]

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

    def add_variables(self, host: str, own: Sequence[Loaded], given: Iterable[str]) -> None:
        """``given`` names the host's variables that are some role's, and ``own`` are the host's roles."""
        for role in own:
            for name in role.specs:
                self._readers.setdefault(name, set()).update(role.row.groups)
        for name in given:
            if any(name in role.specs for role in own):
                self._read.add(name)
            else:
                self._unread.setdefault(name, set()).add(host)

    def add_slurm_host(self, host: str, role: str, variables: Variables, listed: Optional[Set[str]]) -> None:
        """``listed`` has the short names that slurm.conf gives to the hosts of this role."""
        address = variables.get("ansible_host")
        names = {host, address} if isinstance(address, str) else {host}
        if any(short_name(name) in (listed or ()) for name in names):
            self._names_agree = True
        elif listed:
            self._unlisted.setdefault(UNLISTED[role], set()).add(host)

    def remarks(self) -> Iterator[Remark]:
        for name, hosts in self._unread.items():
            if name in self._readers and name not in self._read:
                groups = " or ".join(sorted(self._readers[name]))
                yield Finding(name, f"no role reads it here, and no host of the group {groups} has it"), hosts
        # An inventory may call all its hosts otherwise than they call themselves.
        if self._names_agree:
            yield from self._unlisted.items()


def listed_hosts(lines: List[Line]) -> Dict[str, Set[str]]:
    """By role, the short names and addresses that slurm.conf gives its hosts. Nothing, if it may have more."""
    names = {alias for node in nodes.defined(lines, Findings()).values() for alias in node.aliases}
    listed = {"slurmd": names, "slurmctld": set(nodes.controllers(lines))}
    is_whole = not (setting(lines, "include") or setting(lines, "maxnodecount"))
    # Any host answers to localhost.
    return {role: set(map(short_name, some)) for role, some in listed.items() if is_whole and "localhost" not in some}


def misspelt_groups(groups: Mapping[str, Sequence[str]]) -> Iterator[Remark]:
    """Hosts that the playbooks skip."""
    empty = [name for name in GROUPS if not groups.get(name)]
    served = {host for name in GROUPS for host in groups.get(name, ())}
    for name, hosts in groups.items():
        hint, left_out = _hint(name, empty), set(hosts) - served
        if peers.THEIR_GROUPS.get(name) in empty and hosts:
            instead = f"is {peers.GALAXY}'s, and no playbook here uses it. Here that is {peers.THEIR_GROUPS[name]}"
            yield Finding(f"group {name}", instead), set(hosts)
        elif hint and left_out:
            yield Finding(f"group {name}", f"no playbook uses this group{hint}"), left_out


def misspelt_files(directory: Path, groups: Mapping[str, Sequence[str]]) -> Iterator[Remark]:
    """Files in an inventory's group_vars that Ansible skips, and that were meant for one of our groups."""
    filled = [name for name in GROUPS if groups.get(name)]
    for path in sorted(directory.glob("group_vars/[!.]*")):
        name = path.name.partition(".")[0]
        hint = "" if name in (*groups, *GROUPS) else _hint(name, filled)
        if hint:
            yield Finding(f"group_vars/{path.name}", f"is not read, as there is no such group{hint}"), set()


def _hint(name: str, groups: Sequence[str]) -> str:
    return "" if f"{name}_".startswith(spelling.NEIGHBOURS) else suggestion(name, groups)
