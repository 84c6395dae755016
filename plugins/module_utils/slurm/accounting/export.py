# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A state as the options that declare it, and a change as a diff."""

from typing import Any, Dict, List, Optional

from ...change import Plan
from . import model
from .model import BUILT_IN, ROOT, ROOT_ASSOCIATION, Objects, Ref, State, Values, of_kind
from .table import KEYS, QOS, USER

LISTED_CHANGES = 50
Json = Dict[str, Any]


def options(state: State) -> Json:
    """What Slurm would fill in by itself is left out."""
    objects, users = state.objects, model.by_account(state.objects)
    accounts: Dict[str, Json] = {}
    for ref in (ref for level in model.levels(objects) for ref in level):
        accounts[ref.name] = entry = _keys(ref, objects[ref])
        rows = [row for row in users.get(ref.name, []) if row != ROOT_ASSOCIATION or objects[row]]
        entry.update({"users": _members(rows, state)} if rows else {})
        if ref != ROOT:
            accounts[entry.pop("Parent")].setdefault("accounts", {})[ref.name] = entry
    people = {ref: _person(ref, objects[ref], rows) for ref, rows in _people(objects).items()}
    exported = {
        "qos": {ref.name: _keys(ref, objects[ref]) for ref in of_kind(objects, QOS)},
        "accounts": accounts["root"].pop("accounts", {}),
        "root": accounts["root"],
        "users": {state.spelling.get(ref.name, ref.name): entry for ref, entry in people.items() if entry},
    }
    return {name: value for name, value in exported.items() if value}


def _keys(ref: Ref, values: Values) -> Json:
    given = model.given_by_slurm(ref, values.get("Parent", ""))
    keys = [key for key in KEYS[ref.kind].values() if key.name in values and values[key.name] != given.get(key.name)]
    return {key.name: key.type.export(values[key.name]) for key in keys}


def _members(rows: List[Ref], state: State) -> Any:
    members: Dict[str, Any] = {}
    for name, own in model.by_user(rows).items():
        entries = [{**({"Partition": r.partition} if r.partition else {}), **_keys(r, state.objects[r])} for r in own]
        members[state.spelling.get(name, name)] = entries if len(entries) > 1 else entries[0]
    return members if any(members.values()) else list(members)


def _people(objects: Objects) -> Dict[Ref, List[Ref]]:
    return {Ref(USER, name): rows for name, rows in model.by_user(objects).items() if Ref(USER, name) in objects}


def _person(ref: Ref, values: Values, rows: List[Ref]) -> Json:
    entry: Json = {"DefaultAccount": None, **values}
    if {row.account for row in rows} == {entry["DefaultAccount"]}:
        del entry["DefaultAccount"]
    return {key: value for key, value in entry.items() if (key, value) not in BUILT_IN.get(ref, {}).items()}


def describe(plan: Plan, now: Objects, wanted: Objects) -> None:
    """One entry in the diff, with a line for each object that changes."""
    phrases, before, after = [], [], []
    for ref in sorted({*now, *wanted}):
        old, new = now.get(ref), wanted.get(ref)
        keys = model.differing(ref, old or {}, new or {})
        if keys or (old is None) != (new is None):
            before.append(_line(ref, old, keys))
            after.append(_line(ref, new, keys))
            state = "is missing" if old is None else "is not wanted" if new is None else f"differs in {', '.join(keys)}"
            phrases += [f"{ref} {state}"] if ref.kind != USER or (old is not None and new is not None) else []
    if len(phrases) > LISTED_CHANGES:
        phrases[LISTED_CHANGES:] = [f"{len(phrases) - LISTED_CHANGES} more objects of accounting differ"]
    plan.show("accounting", "".join(before), "".join(after), phrases)


def _line(ref: Ref, values: Optional[Values], keys: List[str]) -> str:
    if values is None:
        return ""
    return " ".join([f"{ref}:", *(f"{key}={values[key]}" for key in keys if key in values)]) + "\n"
