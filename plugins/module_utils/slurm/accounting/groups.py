# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Users as this host knows them: the members of Unix groups, and names that are nobody's."""

import contextlib
import grp
import pwd
from typing import Dict, List, Optional, Set

from ...errors import Findings
from ...values import grouped
from . import datatypes
from .declaration import ANY, Declaration, hint
from .model import Ref
from .table import ASSOCIATION, USER


def is_known(user: str) -> bool:
    try:
        return bool(pwd.getpwnam(user))
    except (KeyError, ValueError):
        return False


def with_members(declared: Declaration, findings: Findings) -> Declaration:
    """Each member gets the account's ``user_defaults``. What is declared for a user by name wins."""
    if not declared.members:
        return declared
    primary = grouped((user.pw_gid, user.pw_name) for user in pwd.getpwall())
    wishes, spelling = dict(declared.wishes), dict(declared.spelling)
    by_name = {ref[1:3] for ref, wish in wishes.items() if not wish.absent or ref.partition == ANY}
    gone = {ref.name for ref, wish in wishes.items() if ref.kind == USER and wish.absent}
    empty = []
    for place, account, groups, rows in declared.members:
        found = sorted({name for group in groups for name in _members(group, primary, place, findings)})
        empty += [] if found else [(place, account)]
        for member in found:
            name = _name(member, place, findings)
            if name and name not in gone and (name, account) not in by_name:
                spelling.update({name: member} if name != member else {})
                for partition, row in rows.items():
                    wishes.setdefault(Ref(ASSOCIATION, name, account, partition), row._replace(place=place))
    return declared._replace(wishes=wishes, spelling=spelling, empty_groups=empty)


def _members(group: str, primary: Dict[int, List[str]], place: str, findings: Findings) -> Set[str]:
    with contextlib.suppress(KeyError, ValueError):
        entry = grp.getgrnam(group)
        return {*entry.gr_mem, *primary.get(entry.gr_gid, [])}
    nearest = hint(group, (each.gr_name for each in grp.getgrall()), findings)
    findings.fault(place, f"there is no group {group!r:.60} on this host{nearest}")
    return set()


def _name(member: str, place: str, findings: Findings) -> Optional[str]:
    try:
        return datatypes.name(member)
    except datatypes.Invalid:
        findings.warn(place, f"leaves out {member!r:.60}, which cannot be the name of a user in Slurm")
        return None
