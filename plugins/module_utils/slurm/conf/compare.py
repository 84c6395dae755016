# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the difference between two configurations asks of the daemons."""

import hashlib
from typing import Dict, List, Optional, Set, Tuple

from . import keys
from .text import Line

NOTHING, RECONFIGURE, RESTART = "none", "reconfigure", "restart"

Meaning = Dict[str, List[Tuple[str, List[Tuple[str, str]]]]]


def _meaning(lines: List[Line]) -> Meaning:
    meaning: Meaning = {}
    for line in lines:
        meaning.setdefault(line.key, []).append((line.value, sorted(line.fields.items())))
    return meaning


def changed_keys(old: List[Line], new: List[Line]) -> Set[str]:
    """The keys whose lines differ, comments, spelling and order aside."""
    before, after = _meaning(old), _meaning(new)
    return {key for key in {*before, *after} if before.get(key) != after.get(key)}


def _is_old(version: Optional[keys.Version]) -> bool:
    return version is None or version < keys.FULL_RECONFIGURE


def node_restart_keys(version: Optional[keys.Version]) -> Set[str]:
    return {*keys.REJOIN, *(keys.OLD_NODE_RESTART if _is_old(version) else ())}


def controller_restart_keys(version: Optional[keys.Version]) -> Set[str]:
    old = keys.OLD_CONTROLLER_RESTART if _is_old(version) else ()
    return {*node_restart_keys(version), *keys.CONTROLLER_RESTART, *old}


def action(changed: Set[str], restart_keys: Set[str], other_files: bool, version: Optional[keys.Version]) -> str:
    """``other_files`` says that gres.conf or cgroup.conf changes."""
    if changed & restart_keys or (other_files and _is_old(version)):
        return RESTART
    return RECONFIGURE if changed or other_files else NOTHING


def restart_digest(lines: List[Line], other_files: List[str], version: Optional[keys.Version]) -> str:
    """A digest of all that a slurmd reads only when it starts."""
    restart_keys = node_restart_keys(version)
    meaning = sorted(item for item in _meaning(lines).items() if item[0] in restart_keys)
    return hashlib.sha256(repr((meaning, other_files if _is_old(version) else [])).encode()).hexdigest()[:16]
