# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The order in which QOS lists and their defaults can change.

After each command, Slurm wants the default QOS of the account or user that it changed, and of that account's own
users, to be among their QOS. And the only way to replace changes such as ``+gpu`` is to clear them first. So some
associations pass through values that are neither the old nor the new ones.
"""

from typing import Dict, List, NamedTuple, Set, Tuple

from . import model
from .datatypes import items, joined
from .model import Access, Objects, Ref, Values
from .table import ACCOUNT, ASSOCIATION

KEYS = ("QOS", "DefaultQOS")

#: The keys to send, each with its new value.
Write = Tuple[Ref, Values]


class Route(NamedTuple):
    #: Before all else, these users get a list and a default of their own, which no change above them can upset.
    pins: List[Write]
    #: Once every account has its place. The writes of one wave may go in any order.
    waves: List[List[Write]]
    #: The former QOS keys of each association that takes a detour.
    lent: Objects


def own(values: Values) -> Values:
    return {key: values.get(key, "") for key in KEYS}


def find(now: Objects, wanted: Objects) -> Route:
    """``wanted`` lacks the objects that will be deleted afterwards."""
    changing = {ref for ref in now if ref in wanted and own(now[ref]) != own(wanted[ref])}
    if not changing:
        return Route([], [], {})
    before, after, users = model.access(now), model.access(wanted), model.by_account(now)
    held = {ref: own(values) for ref, values in now.items()}
    pins = [
        (ref, _pin(before[ref], after.get(ref, before[ref])))
        for account in _troubled(held, wanted, changing, after, users)
        for ref in users[account]
        if any(held[ref].values())
    ]
    held.update(pins)
    waves, detours = [], {ref for ref, _values in pins}
    for level in [*model.levels(wanted), model.of_kind(wanted, ASSOCIATION)]:
        writes = {ref: _writes(held[ref], own(wanted[ref])) for ref in level if ref in now}
        detours.update(ref for ref in writes if len(writes[ref]) > 1)
        waves += [[(ref, steps[-back]) for ref, steps in writes.items() if len(steps) >= back] for back in (2, 1)]
    return Route(pins, [wave for wave in waves if wave], {ref: own(now[ref]) for ref in detours})


def _writes(old: Values, new: Values) -> List[Values]:
    changed = {key: new[key] for key in KEYS if old[key] != new[key]}
    if not (old["QOS"] and changed.get("QOS", "").startswith(("+", "-"))):
        return [changed] if changed else []
    if old["QOS"][0] in "+-" and _unsigned(old["QOS"]) <= _unsigned(new["QOS"]):
        return [changed]
    return [{key: "" for key in KEYS if old[key]}, {key: new[key] for key in KEYS if new[key]}]


def _unsigned(text: str) -> Set[str]:
    return {name[1:] for name in items(text)}


def _troubled(
    held: Objects, wanted: Objects, changing: Set[Ref], after: Dict[Ref, Access], users: Dict[str, List[Ref]]
) -> List[str]:
    """The accounts in which Slurm would refuse a write for the sake of a user who has not had theirs yet."""
    troubled = []
    for name in sorted({ref.account or ref.name for ref in changing} & users.keys()):
        account = Ref(ACCOUNT, name)
        parent = model.above(account, wanted)
        steps = _writes(held[account], own(wanted[account])) if account in held else []
        passing = [after[account], *([after[parent]] if parent and len(steps) > 1 else [])]
        rows = [{key: text for key, text in held[ref].items() if text} for ref in users[name]]
        if not all(access.passed_to(row).is_sound for access in passing for row in rows if row):
            troubled.append(name)
    return troubled


def _pin(before: Access, after: Access) -> Values:
    allowed = {*before.allowed, *after.allowed, *filter(None, [before.default, after.default])} or {"normal"}
    fallback = "normal" if "normal" in allowed else min(allowed)
    return {"QOS": joined(allowed), "DefaultQOS": before.default or after.default or fallback}
