# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A site's QOS, accounts and users, validated as far as is possible without a host."""

from typing import Any, Callable, Dict, FrozenSet, Iterator, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from ...entry import FOR_ROLE
from ...errors import LISTED_FAULTS, Findings, suggestion
from ...values import entries
from ..conf import render
from ..conf.text import Line
from . import datatypes, table
from .datatypes import Invalid
from .model import MOST_ASSOCIATIONS, MOST_DEPTH, ROOT, ROOT_ASSOCIATION, ROOT_USER, Ref, Values
from .table import ACCOUNT, ASSOCIATION, QOS, USER

PURGES = ("limits", "coordinators", "admins", "users", "accounts", "qos")
CLIENT_ARGUMENTS: Dict[str, Dict[str, Any]] = {"cluster": {"type": "str"}, "path": {"type": "path"}}
#: What the variable slurm_accounting may hold.
OPTIONS: Dict[str, Dict[str, Any]] = {
    "cluster": CLIENT_ARGUMENTS["cluster"],
    "qos": {"type": "raw"},
    "root": {"type": "dict"},
    "accounts": {"type": "raw"},
    "users": {"type": "dict"},
    "purge": {"type": "list", "elements": "str", "default": []},
    "force": {"type": "bool", "default": False},
}
ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **CLIENT_ARGUMENTS,
    **OPTIONS,
    **FOR_ROLE,
    "create": {"type": "bool", "default": True},
    "slurm_config": {"type": "dict"},
    "slurm_partitions": {"type": "list", "elements": "raw"},
    "delete": {"type": "bool", "default": True},
}
#: As the partition of an association that is to go.
ANY = "*"
_OWN_WORDS = {
    QOS: ("state",),
    ACCOUNT: ("state", "accounts", "users", "user_defaults", "groups"),
    ASSOCIATION: ("state", "Partition"),
    USER: ("state",),
}


class Wish(NamedTuple):
    place: str
    #: An empty value unsets its key.
    values: Values
    absent: bool = False


class Members(NamedTuple):
    """The Unix groups whose members belong to an account, and the associations that each gets there."""

    place: str
    account: str
    groups: List[str]
    rows: Dict[str, Wish]


class Declaration(NamedTuple):
    wishes: Dict[Ref, Wish]
    members: List[Members]
    #: The users whose name was given with capitals.
    spelling: Dict[str, str]
    purge: FrozenSet[str]
    force: bool
    #: The slurm.conf that the roles will write, without its nodes.
    site: List[Line]
    #: The place and the account of each list of Unix groups that has given no member on this host.
    empty_groups: Sequence[Tuple[str, str]] = ()

    def place(self, ref: Ref, key: str = "") -> str:
        """Where to report a fault of an object, which may not be declared."""
        wish = self.wishes.get(ref)
        return f"{wish.place}.{key}" if wish and key else wish.place if wish else str(ref)


def declare(params: Mapping[str, Any], findings: Findings) -> Declaration:
    if params.get("for_role"):
        findings.names.update({name: f"slurm_accounting.{name}" for name in OPTIONS})
    _refuse_excess(params, findings)
    reader = _Reader(findings)
    for name, place, given in reader.named(params.get("qos"), "qos"):
        reader.qos(name, place, given)
    if params.get("root") is not None:
        reader.account("root", "root", params["root"], None)
    for name, place, given in reader.named(params.get("accounts"), "accounts"):
        reader.account(name, place, given, None)
    for name, place, given in reader.named(params.get("users"), "users"):
        reader.add(Ref(USER, datatypes.lower(name)), reader.wish(USER, place, given)[0])
    _protect_root(reader.wishes, findings)
    if params.get("cluster"):
        reader.parsed(datatypes.name, params["cluster"], "cluster")
    site = render.settings(params.get("slurm_config") or {}, "slurm_config", Findings())
    site += render.records(params.get("slurm_partitions") or [], "PartitionName", "slurm_partitions", Findings())
    purge = _purges(params, findings)
    return Declaration(reader.wishes, reader.members, reader.spelling, purge, bool(params.get("force")), site)


def check_keys_are_text(given: Any, place: str, findings: Findings) -> None:
    """Only the control node can see this. By the time it reaches a host, 007 is the text 7."""
    waiting = [(place, given)]
    for _count in range(MOST_ASSOCIATIONS * 10):
        if not waiting:
            return
        here, value = waiting.pop()
        if isinstance(value, Mapping):
            for key in (key for key in value if not isinstance(key, str)):
                findings.fault(here, f"expected a name, but YAML made {key!r:.60} of it. Put it in quotes")
        children = value.items() if isinstance(value, Mapping) else enumerate(value) if isinstance(value, list) else []
        waiting += [(f"{here}.{key}", child) for key, child in children if isinstance(child, (Mapping, list))]


def hint(name: str, choices: Any, findings: Findings) -> str:
    """A search among thousands of names is too dear for a fault that will not be listed."""
    return suggestion(name, choices) if len(findings.faults) + len(findings.warnings) < LISTED_FAULTS else ""


def _refuse_excess(params: Mapping[str, Any], findings: Findings) -> None:
    """Counts without validating, so that the refusal comes at once."""
    count, level = 0, [params.get("root"), {"accounts": params.get("accounts")}]
    for _depth in range(MOST_DEPTH + 1):
        parts = [(str(key).lower(), part) for each in level if isinstance(each, Mapping) for key, part in each.items()]
        count += sum(
            len(part) for key, part in parts if key in ("accounts", "users") and isinstance(part, (dict, list))
        )
        level = [each for key, part in parts if key == "accounts" and isinstance(part, dict) for each in part.values()]
        if count > MOST_ASSOCIATIONS:
            findings.fault("accounts", f"has over {MOST_ASSOCIATIONS:,} associations, which is the limit")
        findings.refuse_if_faulty()
    if level:
        findings.fault("accounts", f"is nested over {MOST_DEPTH} deep, which is the limit")
        findings.refuse_if_faulty()


def _purges(params: Mapping[str, Any], findings: Findings) -> FrozenSet[str]:
    purge = frozenset(word.lower() for word in entries(params.get("purge")))
    for word in sorted(purge.difference(PURGES)):
        findings.fault("purge", f"expected some of {', '.join(PURGES)}, got {word!r:.60}{suggestion(word, PURGES)}")
    nested = any(str(key).lower() == "accounts" for key in params.get("root") or {})
    for word in sorted(purge & {"accounts", "qos"}):
        if not (params.get(word) or params.get("force") or (word == "accounts" and nested)):
            findings.fault("purge", f"would remove all {word}, as none is declared. If that is meant, set force")
    return purge


def _protect_root(wishes: Dict[Ref, Wish], findings: Findings) -> None:
    for ref in (ROOT, ROOT_USER, ROOT_ASSOCIATION, ROOT_ASSOCIATION._replace(partition=ANY)):
        if ref in wishes and wishes[ref].absent:
            findings.fault(wishes[ref].place, "cannot be absent, as Slurm itself needs root")
    wish = wishes.get(ROOT, Wish("", {}))
    if "Parent" in wish.values:
        findings.fault(f"{wish.place}.Parent", "root has no parent")
    if wish.values.get("QOS", "normal")[:1] in ("", "+", "-"):
        findings.fault(f"{wish.place}.QOS", "expected a full list, as root has nothing to inherit")
    wish = wishes.get(ROOT_USER, Wish("", {}))
    if wish.values.get("AdminLevel", "Administrator") != "Administrator":
        findings.fault(f"{wish.place}.AdminLevel", "expected Administrator, which root is to Slurm in any case")


class _Reader:
    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.wishes: Dict[Ref, Wish] = {}
        self.members: List[Members] = []
        self.spelling: Dict[str, str] = {}

    def parsed(self, parse: Callable[[Any], str], value: Any, place: str) -> Optional[str]:
        try:
            return parse(value)
        except Invalid as error:
            self.findings.fault(place, str(error))
            return None

    def named(self, given: Any, place: str) -> Iterator[Tuple[str, str, Any]]:
        """Each name, its place and its settings, from a mapping, or a list of names and mappings."""
        for item in [given] if isinstance(given, Mapping) else datatypes.listed(given):
            for raw, settings in item.items() if isinstance(item, Mapping) else [(item, None)]:
                name = self.parsed(datatypes.spelt, raw, place)
                if name:
                    yield name, f"{place}.{name}", settings

    def add(self, ref: Ref, wish: Wish) -> None:
        earlier = self.wishes.setdefault(ref, wish)
        if earlier is not wish and (ref.kind == ACCOUNT or earlier[1:] != wish[1:]):
            self.findings.fault(wish.place, f"{ref} is also declared at {self.findings.name(earlier.place)}")

    def wish(self, kind: str, place: str, given: Any) -> Tuple[Wish, Dict[str, Any]]:
        """An object's keys, and those of our own words that it has."""
        values: Values = {}
        own: Dict[str, Any] = {}
        if not isinstance(given, (Mapping, type(None))):
            self.findings.fault(place, f"expected a mapping of Slurm's keys, got {given!r:.60}")
        for raw, value in given.items() if isinstance(given, Mapping) else []:
            word, here = str(raw).strip().lower(), f"{place}.{raw}"
            key = table.SPELLINGS[kind].get(word)
            if word in own or (key and key.name in values):
                self.findings.fault(here, f"{key.name if key else word} is given twice")
            elif key:
                text = "" if value is None else self.parsed(key.type.parse, value, here)
                values.update({} if text is None else {key.name: "" if text == key.default else text})
            elif word in map(str.lower, _OWN_WORDS[kind]):
                own[word] = value
            else:
                self.findings.fault(here, self._unknown(kind, word))
        state = str(own.get("state") or "present").strip().lower()
        if state not in ("present", "absent"):
            self.findings.fault(f"{place}.state", f"expected present or absent, got {own['state']!r:.60}")
        return Wish(place, values, state == "absent"), own

    def _unknown(self, kind: str, word: str) -> str:
        if word in table.REPLACED:
            return f"is an older key; write {table.REPLACED[word]}"
        if kind == ASSOCIATION and word in table.SPELLINGS[USER]:
            return "belongs to the person and not to one association; give it in users, beside accounts"
        return f"is no key of this {kind}{hint(word, [*table.KEYS[kind], *_OWN_WORDS[kind]], self.findings)}"

    def qos(self, name: str, place: str, given: Any) -> None:
        if name[0] in "+-":
            self.findings.fault(place, "cannot start with a sign, which in a list adds or removes a QOS")
        self.add(Ref(QOS, datatypes.lower(name)), self.wish(QOS, place, given)[0])

    def account(self, name: str, place: str, given: Any, parent: Optional[Ref]) -> None:
        ref = Ref(ACCOUNT, datatypes.lower(name))
        wish, own = self.wish(ACCOUNT, place, given)
        if parent and wish.values.setdefault("Parent", parent.name) != parent.name:
            self.findings.fault(f"{place}.Parent", f"contradicts its place under {parent.name}")
        if parent and self.wishes[parent].absent and not own.get("state"):
            wish = wish._replace(absent=True)
        self.add(ref, wish)
        defaults = self._rows(f"{place}.user_defaults", own.get("user_defaults"), {"": Wish("", {})})
        for user, here, settings in self.named(own.get("users"), f"{place}.users"):
            self.spelling.update({datatypes.lower(user): user} if user != datatypes.lower(user) else {})
            for partition, row in self._rows(here, settings, defaults).items():
                gone = row._replace(absent=True) if wish.absent else row
                self.add(Ref(ASSOCIATION, datatypes.lower(user), ref.name, partition), gone)
        groups = [str(group) for group in datatypes.listed(own.get("groups"))]
        if groups and not wish.absent:
            self.members.append(Members(f"{place}.groups", ref.name, groups, defaults))
        for child, here, settings in self.named(own.get("accounts"), f"{place}.accounts"):
            self.account(child, here, settings, ref)

    def _rows(self, place: str, given: Any, defaults: Dict[str, Wish]) -> Dict[str, Wish]:
        """One user's associations in an account, by partition."""
        rows: Dict[str, Wish] = {}
        is_list = isinstance(given, list) and bool(given)
        for index, entry in enumerate(given if is_list else [given or None]):
            here = f"{place}[{index}]" if is_list else place
            wish, own = self.wish(ASSOCIATION, here, entry)
            partitions = [ANY] if wish.absent else list(defaults)
            if "partition" in own:
                names = self.parsed(datatypes.NAMES.parse, own["partition"], f"{here}.Partition")
                partitions = [] if names is None else names.split(",")
            for partition in partitions:
                inherited = defaults.get(partition) or defaults.get("") or Wish("", {})
                if partition in rows:
                    self.findings.fault(here, "repeats an association; give each entry another Partition")
                rows[partition] = wish._replace(values={**inherited.values, **wish.values})
        return rows
