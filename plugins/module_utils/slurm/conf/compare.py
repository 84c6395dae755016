# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the difference between two configurations asks of the daemons."""

import hashlib
from typing import Collection, Dict, List, Optional, Set, Tuple

from ...systemd.restart import NOTHING, RELOAD, RESTART
from . import keys, table, text
from .declaration import Declaration
from .text import Line

#: These are in the digest even when empty. Any other file is only while it has text, so a new row restarts nothing.
ALWAYS_DIGESTED = ("gres.conf", "cgroup.conf")

Meaning = Dict[str, List[Tuple[str, List[Tuple[str, str]]]]]


def _meaning(lines: List[Line], unordered: Collection[str] = ()) -> Meaning:
    def plain(key: str, value: str) -> str:
        return ",".join(sorted(value.split(","))) if key in unordered else value

    meaning: Meaning = {}
    for line in lines:
        fields = sorted((key, plain(key, value)) for key, value in line.fields.items())
        meaning.setdefault(line.key, []).append((plain(line.key, line.value), fields))
    return meaning


def changed_keys(old: List[Line], new: List[Line]) -> Set[str]:
    """The keys whose lines differ, comments, spelling and order aside."""
    unordered = {key for line in old + new for key in line.unordered}
    before, after = _meaning(old, unordered), _meaning(new, unordered)
    return {key for key in {*before, *after} if before.get(key) != after.get(key)}


def _is_old(version: Optional[keys.Version]) -> bool:
    return version is None or version < keys.FULL_RECONFIGURE


def node_restart_keys(version: Optional[keys.Version]) -> Set[str]:
    return {*keys.REJOIN, *(keys.OLD_NODE_RESTART if _is_old(version) else ())}


def controller_restart_keys(version: Optional[keys.Version]) -> Set[str]:
    old = keys.OLD_CONTROLLER_RESTART if _is_old(version) else ()
    return {*node_restart_keys(version), *keys.CONTROLLER_RESTART, *old}


def _needs_restart(file: table.File, version: Optional[keys.Version]) -> bool:
    return (version or (0, 0)) < file.restart_before


def action(changed: Set[str], restart_keys: Set[str], beside: List[table.File], version: Optional[keys.Version]) -> str:
    """``beside`` are the other files that change."""
    if changed & restart_keys or any(_needs_restart(file, version) for file in beside):
        return RESTART
    return RELOAD if changed or beside else NOTHING


def controller_actions(needs: str, changed: Set[str], in_control: bool, pending: bool) -> Tuple[bool, bool]:
    """Whether slurmctld must restart, and whether Slurm must be reconfigured."""
    # A reconfigure goes to the controller in control, whose files may not be ready for it. The others restart instead.
    restart = needs == RESTART or (needs == RELOAD and not in_control)
    # A restart alone tells the nodes nothing. What a running slurmd cannot follow is left for its own restart.
    return restart, (pending or (needs != NOTHING and in_control)) and not changed & keys.REJOIN.keys()


def restart_digest(lines: List[Line], declaration: Declaration, version: Optional[keys.Version]) -> str:
    """A digest of all that a slurmd reads only when it starts. Hosts keep it, so what goes into it is a format."""
    restart_keys = node_restart_keys(version)
    meaning = sorted(item for item in _meaning(lines).items() if item[0] in restart_keys)
    given = {name: content.text for name, content in declaration.beside.items()}
    read = [file.name for file in table.BESIDE if file.reach >= table.NODE and _needs_restart(file, version)]
    texts = [
        given.get(name, "").replace(text.HEADER, "") for name in read if given.get(name) or name in ALWAYS_DIGESTED
    ]
    return hashlib.sha256(repr((meaning, texts)).encode()).hexdigest()[:16]
