# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The diff of a PBS server's changes."""

from typing import Dict, List, Sequence, Tuple

from .. import hostlist
from ..change import Plan
from . import target
from .schema import Schema
from .target import Change


def describe(plan: Plan, schema: Schema, changes: Sequence[Change]) -> None:
    """Fill in the diff. Nodes that change in the same way share one entry."""
    groups: Dict[Tuple[str, str, str, str], List[str]] = {}
    for change in changes:
        held = change.before or {}
        if change.delete:
            old, new, phrase = (
                _lines(target.settable(schema, change.kind, change.name, held), True),
                "",
                " is not wanted",
            )
        elif change.before is None:
            old, new, phrase = "", _lines(change.writes, True), " is missing"
        else:
            differing = [name for name, value in change.writes.items() if value != held.get(name, "")]
            old = _lines({name: held.get(name, "") for name in differing})
            new = _lines({name: change.writes[name] for name in differing})
            phrase = f": {', '.join(sorted(differing))} differ{'s' if len(differing) == 1 else ''}"
        groups.setdefault((change.kind, old, new, phrase), []).append(change.name)
    for (kind, old, new, phrase), members in groups.items():
        for name in [",".join(hostlist.full_ranges(members))] if kind == "node" else members:
            label = f"{kind} {name}".strip()
            plan.show(label, old, new, [label + phrase])


def _lines(values: Dict[str, str], whole: bool = False) -> str:
    return ("# present\n" if whole else "") + "".join(
        f"{name} = {values[name]}\n" for name in sorted(values) if values[name]
    )
