# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the database holds for one cluster, and what its associations inherit."""

from typing import Dict, FrozenSet, Iterable, List, NamedTuple, Optional, Set, Tuple

from ...errors import some
from ...values import grouped
from .datatypes import items
from .table import ACCOUNT, ASSOCIATION, KEYS, QOS, USER

MOST_ASSOCIATIONS, MOST_DEPTH = 200_000, 50


class Ref(NamedTuple):
    """An object, by its names in lower case. A user's association has the user as its ``name``."""

    kind: str
    name: str
    account: str = ""
    partition: str = ""

    def __str__(self) -> str:
        if self.kind != ASSOCIATION:
            return f"{self.kind} {self.name}"
        return f"user {self.name} in {self.account}" + (f" on {self.partition}" if self.partition else "")


#: The canonical value of each key that is set.
Values = Dict[str, str]
Objects = Dict[Ref, Values]

ROOT, NORMAL = Ref(ACCOUNT, "root"), Ref(QOS, "normal")
ROOT_USER, ROOT_ASSOCIATION = Ref(USER, "root"), Ref(ASSOCIATION, "root", "root")
#: What Slurm makes by itself.
BUILT_IN: Objects = {
    NORMAL: {"Description": "normal qos default"},
    ROOT: {"Description": "default root account", "Organization": "root", "QOS": "normal"},
    ROOT_ASSOCIATION: {},
    ROOT_USER: {"DefaultAccount": "root", "AdminLevel": "Administrator"},
}


class State(NamedTuple):
    objects: Objects
    #: The accounts and users that have no association in this cluster.
    unused: Objects = {}
    #: The users whose name has capitals.
    spelling: Dict[str, str] = {}


class Scope(NamedTuple):
    cluster: str
    version: Tuple[int, int]
    #: The database's other clusters, which share its QOS, accounts and users.
    others: Tuple[str, ...] = ()


def of_kind(objects: Iterable[Ref], kind: str) -> List[Ref]:
    return sorted(ref for ref in objects if ref.kind == kind)


def by_user(objects: Iterable[Ref]) -> Dict[str, List[Ref]]:
    return grouped((ref.name, ref) for ref in of_kind(objects, ASSOCIATION))


def by_account(objects: Iterable[Ref]) -> Dict[str, List[Ref]]:
    return grouped((ref.account, ref) for ref in of_kind(objects, ASSOCIATION))


def above(ref: Ref, objects: Objects) -> Optional[Ref]:
    name = ref.account or objects[ref].get("Parent")
    return Ref(ACCOUNT, name) if name else None


def levels(objects: Objects) -> List[List[Ref]]:
    """The accounts by depth, from root down. One that does not lead up to root is left out."""
    children = grouped((objects[ref].get("Parent", ""), ref) for ref in of_kind(objects, ACCOUNT))
    found = [[ROOT]]
    while found[-1]:
        found.append([child for ref in found[-1] for child in children.get(ref.name, [])])
    return found[:-1]


def given_by_slurm(ref: Ref, parent: str) -> Values:
    """The texts that an object gets when it is made."""
    if ref.kind not in (QOS, ACCOUNT):
        return {}
    texts = {"Description": BUILT_IN.get(ref, {}).get("Description", ref.name)}
    return {**texts, "Organization": ref.name if parent in ("", "root") else parent} if ref.kind == ACCOUNT else texts


def differing(ref: Ref, old: Values, new: Values) -> List[str]:
    """The keys for which Slurm, holding ``old``, does not hold ``new``."""
    if old == new:
        return []
    keys = [key for key in KEYS[ref.kind].values() if old.get(key.name) != new.get(key.name)]
    # No command takes a default account away.
    keys = [key for key in keys if key.name != "DefaultAccount" or key.name in new]
    return [key.name for key in keys if old.get(key.name, "") != key.type.echo(new.get(key.name, ""))]


class Access(NamedTuple):
    """The QOS that an association may use, and the one for a job that names none."""

    allowed: FrozenSet[str] = frozenset()
    default: str = ""

    def passed_to(self, values: Values) -> "Access":
        names = items(values.get("QOS", ""))
        allowed: Set[str] = set(self.allowed if not names or names[0][0] in "+-" else ())
        allowed.update(name[1:] if name[0] == "+" else name for name in names if name[0] != "-")
        allowed.difference_update(name[1:] for name in names if name[0] == "-")
        return Access(frozenset(allowed), values.get("DefaultQOS", self.default))

    @property
    def is_sound(self) -> bool:
        """Slurm refuses a change that leaves this false."""
        return not self.default or self.default in self.allowed

    @property
    def problem(self) -> str:
        """Why a plain sbatch would fail."""
        if not self.is_sound:
            return f"its DefaultQOS {self.default} is not among its QOS ({some(sorted(self.allowed)) or 'none'})"
        if not self.allowed:
            return "it has no QOS"
        if not (self.default or "normal" in self.allowed or len(self.allowed) == 1):
            return f"it has no DefaultQOS, and normal is not among its QOS ({some(sorted(self.allowed))})"
        return ""


def access(objects: Objects) -> Dict[Ref, Access]:
    """Of each account and association that leads up to root."""
    found: Dict[Ref, Access] = {}
    for ref in [*(ref for level in levels(objects) for ref in level), *of_kind(objects, ASSOCIATION)]:
        parent, values = above(ref, objects), objects[ref]
        if not parent or parent in found:
            inherited = found[parent] if parent else Access()
            found[ref] = inherited.passed_to(values) if "QOS" in values or "DefaultQOS" in values else inherited
    return found
