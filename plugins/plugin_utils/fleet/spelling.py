# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Telling a misspelt role variable, which Ansible would ignore in silence, from one of the site's own."""

import difflib
import re
from typing import Iterable, NamedTuple, Optional

from ...module_utils.roles import ROLES

#: Sites name much of their own this way too.
SHARED = "slurm_"
_PREFIXES = {prefix for role in ROLES.values() for prefix in (f"{role.name}_", *role.other_prefixes)}
PREFIXES = tuple(sorted(_PREFIXES, key=len, reverse=True))
#: Other software, a letter or two away from ours.
NEIGHBOURS = tuple({"slurmdb_", "slurmdbd_", "slurmrestd_", "munged_", "ansible_"} - _PREFIXES)
NEAR, FAR = 0.8, 0.7


class Misspelling(NamedTuple):
    meant: str
    is_certain: bool

    @property
    def message(self) -> str:
        own = "If it is your own, list it in validate_ignore_variables"
        return f"no role reads this variable (did you mean {self.meant}?). {own}"


def misspelling(name: str, known: Iterable[str]) -> Optional[Misspelling]:
    """The variable that an unknown name was meant to be, if any."""
    typed = re.sub(r"[\s-]", "_", name.strip().lower())
    if typed.startswith(("_", *NEIGHBOURS)):
        return None
    likeness, meant = max((_likeness(typed, each), each) for each in known)
    # Sites gave their variables this prefix for other roles, before it was ours too.
    is_certain = likeness >= NEAR and not typed.startswith("slurmdbd_")
    return Misspelling(meant, is_certain) if likeness >= FAR else None


def _likeness(typed: str, known: str) -> float:
    """Prefix and rest are compared apart, or a long prefix would make all its variables look alike."""
    prefix = next(each for each in PREFIXES if known.startswith(each))
    rest = known[len(prefix) :]
    if typed.startswith(prefix):
        likeness = _ratio(typed[len(prefix) :], rest)
        return likeness if likeness >= NEAR or prefix != SHARED else 0
    if not typed.endswith(f"_{rest}") or typed.endswith(f"_{known}"):
        return 0
    typed_prefix = typed[: -len(rest)]
    if typed_prefix == SHARED:
        # slurm_prolog_source is most likely a mistake, and slurm_user most likely not.
        return FAR if prefix == "slurmd_" and "_" in rest else 0
    if typed_prefix in PREFIXES:
        return NEAR if prefix == SHARED and typed_prefix.startswith("slurm") else 0
    likeness = _ratio(typed_prefix[:-1], prefix[:-1])
    return likeness if likeness >= NEAR else 0


def _ratio(typed: str, known: str) -> float:
    ratio = difflib.SequenceMatcher(None, typed[:100], known).ratio()
    return max(ratio, NEAR) if sorted(typed) == sorted(known) else ratio
