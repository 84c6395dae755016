# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From a state and a declaration to the state that is wanted, with every reference in it checked."""

from typing import Dict, Iterable, List, Set

from ...errors import Findings, some
from ...values import grouped
from . import model
from .datatypes import bare, items, joined
from .declaration import ANY, Declaration, Wish, hint
from .model import BUILT_IN, MOST_DEPTH, NORMAL, ROOT, ROOT_ASSOCIATION, Objects, Ref, State, Values, of_kind
from .table import ACCOUNT, ASSOCIATION, KEYS, QOS, USER


def build(state: State, declared: Declaration, findings: Findings) -> Objects:
    """Raises Refused if the result would not be one tree."""
    wanted = dict(state.objects)
    for ref, wish in declared.wishes.items():
        if not wish.absent and ref.kind != USER:
            wanted[ref] = _merged(ref, wish, state, declared)
    _remove_accounts(wanted, declared, findings)
    _check_tree(wanted, declared, findings)
    findings.refuse_if_faulty()
    _remove_associations(wanted, declared, findings)
    _settle_users(wanted, state, declared, findings)
    for ref in of_kind(wanted, QOS):
        if declared.wishes[ref].absent if ref in declared.wishes else "qos" in declared.purge and ref != NORMAL:
            del wanted[ref]
    _settle_references(wanted, state, declared, findings)
    _check_preemption(wanted, declared, findings)
    _check_accents(wanted, state, findings)
    return wanted


def _merged(ref: Ref, wish: Wish, state: State, declared: Declaration) -> Values:
    held = state.objects.get(ref, state.unused.get(ref, {}))
    values = {key: value for key, value in held.items() if not _is_purged(ref, key, declared)}
    values.update(wish.values)
    if ref.kind == ACCOUNT and ref != ROOT:
        values["Parent"] = values.get("Parent") or "root"
    for key, text in model.given_by_slurm(ref, values.get("Parent", "")).items():
        if not values.get(key) and (key in wish.values or not held):
            values[key] = text
    values = {key: value for key, value in values.items() if value}
    return values if model.differing(ref, held, values) else held


def _is_purged(ref: Ref, key: str, declared: Declaration) -> bool:
    if KEYS[ref.kind][key].is_limit:
        return "limits" in declared.purge and (ref, key) != (ROOT, "QOS")
    return key == "Coordinators" and "coordinators" in declared.purge


def _remove_accounts(wanted: Objects, declared: Declaration, findings: Findings) -> None:
    absent = {ref for ref, wish in declared.wishes.items() if ref.kind == ACCOUNT and wish.absent}
    needed: Set[Ref] = {ROOT}
    for ref in of_kind(declared.wishes.keys() - absent if "accounts" in declared.purge else wanted, ACCOUNT):
        while ref in wanted and ref not in needed:
            needed.add(ref)
            ref = model.above(ref, wanted) or ROOT  # noqa: PLW2901
    children = grouped((wanted[ref].get("Parent", ""), ref.name) for ref in sorted(needed - absent))
    for ref in sorted(absent):
        if ref.name in children:
            cure = "Move each, or declare it absent too"
            findings.fault(declared.place(ref), f"would take {some(children[ref.name])} with it. {cure}")
    findings.refuse_if_faulty()
    for ref in of_kind(wanted, ACCOUNT):
        if ref in absent or ref not in needed:
            del wanted[ref]


def _check_tree(wanted: Objects, declared: Declaration, findings: Findings) -> None:
    levels, accounts = model.levels(wanted), of_kind(wanted, ACCOUNT)
    rooted = {ref for level in levels for ref in level}
    loose = [ref for ref in accounts if ref not in rooted]
    orphans = [ref for ref in loose if model.above(ref, wanted) not in wanted]
    for ref in orphans:
        parent = wanted[ref]["Parent"]
        nearest = hint(parent, (each.name for each in accounts), findings)
        findings.fault(declared.place(ref, "Parent"), f"there is no account {parent}{nearest}")
    if loose and not orphans:
        first = next((ref for ref in loose if ref in declared.wishes), loose[0])
        findings.fault(declared.place(first, "Parent"), f"leads into a loop, among {some(ref.name for ref in loose)}")
    if len(levels) > MOST_DEPTH + 1:
        findings.fault(declared.place(levels[-1][0]), f"lies over {MOST_DEPTH} deep, which is the limit")


def is_meant_to_go(ref: Ref, declared: Declaration) -> bool:
    """Whether the site has asked for a user's association to go, and not only for its account."""
    wishes = declared.wishes
    if ref in wishes:
        return wishes[ref].absent
    if any(each in wishes and wishes[each].absent for each in (ref._replace(partition=ANY), Ref(USER, ref.name))):
        return True
    covered = "accounts" in declared.purge or Ref(ACCOUNT, ref.account) in wishes
    return "users" in declared.purge and covered and ref.name != "root"


def _remove_associations(wanted: Objects, declared: Declaration, findings: Findings) -> None:
    for ref in of_kind(wanted, ASSOCIATION):
        person = declared.wishes.get(Ref(USER, ref.name))
        if Ref(ACCOUNT, ref.account) not in wanted or (is_meant_to_go(ref, declared) and ref != ROOT_ASSOCIATION):
            del wanted[ref]
        elif person and person.absent:
            findings.fault(declared.place(ref), f"is listed here, but {findings.name(person.place)} is absent")


def _settle_users(wanted: Objects, state: State, declared: Declaration, findings: Findings) -> None:
    """A user exists while they have an association."""
    rows = model.by_user(wanted)
    for ref in of_kind({*wanted, *declared.wishes}, USER):
        if ref.name not in rows:
            wanted.pop(ref, None)
            if ref in declared.wishes and not declared.wishes[ref].absent:
                findings.fault(declared.place(ref), f"is in no account{hint(ref.name, rows, findings)}")
    for name, associations in rows.items():
        ref = Ref(USER, name)
        values = dict(state.objects.get(ref, state.unused.get(ref, {})))
        if "admins" in declared.purge and name != "root":
            values.pop("AdminLevel", None)
        values.update(declared.wishes[ref].values if ref in declared.wishes else {})
        values["DefaultAccount"] = _default_account(ref, associations, state, declared, findings)
        wanted[ref] = {key: value for key, value in values.items() if value}


def _default_account(ref: Ref, rows: List[Ref], state: State, declared: Declaration, findings: Findings) -> str:
    accounts = sorted({row.account for row in rows})
    named = declared.wishes[ref].values.get("DefaultAccount") if ref in declared.wishes else None
    held = state.objects.get(ref, {}).get("DefaultAccount", "")
    place = f"users.{ref.name}.DefaultAccount"
    if named and named not in accounts:
        findings.fault(declared.place(ref, "DefaultAccount"), f"expected one of the user's accounts: {some(accounts)}")
    if named or held in accounts:
        return named or held
    if not held and ref in state.objects and (named == "" or declared.wishes.keys().isdisjoint(rows)):
        return ""
    if len(accounts) > 1 and held and not declared.force:
        findings.fault(place, f"is needed, as the user leaves {held} and stays in {some(accounts)}")
    elif len(accounts) > 1:
        findings.warn(place, f"is not given, so it is {accounts[0]}, the first of {some(accounts)}")
    return accounts[0]


def _settle_references(wanted: Objects, state: State, declared: Declaration, findings: Findings) -> None:
    """A name that goes also leaves the lists that are not declared, as it would in Slurm."""
    qos = {ref.name for ref in of_kind(wanted, QOS)}
    users = {ref.name for ref in of_kind([*wanted, *state.unused], USER)}
    kinds = {"QOS": (QOS, qos), "DefaultQOS": (QOS, qos), "Preempt": (QOS, qos), "Coordinators": (USER, users)}
    for ref, values in list(wanted.items()):
        for key in sorted(kinds.keys() & values.keys()):
            kind, known = kinds[key]
            names = {item: item.lstrip("+-") if key == "QOS" else item for item in items(values[key])}
            unknown = [name for name in names.values() if name not in known]
            going = [name for name in unknown if Ref(kind, name) in state.objects]
            kept = joined(item for item, name in names.items() if name not in going)
            if ref in declared.wishes and key in declared.wishes[ref].values:
                for name in unknown:
                    problem = "is being removed" if name in going else f"does not exist{hint(name, known, findings)}"
                    findings.fault(declared.place(ref, key), f"the {kind} {name} {problem}")
            elif going and not kept and key in ("QOS", "DefaultQOS") and values[key][0] not in "+-":
                findings.fault(declared.place(Ref(QOS, going[0])), f"is the {key} of {ref}. Declare another there")
            elif going:
                wanted[ref] = {each: text for each, text in {**wanted[ref], key: kept}.items() if text}


def _check_preemption(wanted: Objects, declared: Declaration, findings: Findings) -> None:
    left = {ref.name: set(items(wanted[ref].get("Preempt", ""))) for ref in of_kind(wanted, QOS)}
    while True:
        preempted = {name for names in left.values() for name in names}
        looping = {name: names for name, names in left.items() if name in preempted and names & left.keys()}
        if len(looping) == len(left):
            break
        left = looping
    for name in [name for name in left if Ref(QOS, name) in declared.wishes][:1]:
        findings.fault(declared.place(Ref(QOS, name), "Preempt"), f"makes a loop, among {some(left)}")


def _check_accents(wanted: Objects, state: State, findings: Findings) -> None:
    refs: Iterable[Ref] = sorted({*wanted, *state.objects, *state.unused, *BUILT_IN})
    seen: Dict[Ref, Ref] = {}
    for ref in (ref for ref in refs if ref.kind != ASSOCIATION):
        other = seen.setdefault(Ref(ref.kind, bare(ref.name)), ref)
        if other != ref and not (ref in state.objects and other in state.objects):
            findings.fault(str(ref), f"is the same as {other.name} to the database, which ignores accents")
