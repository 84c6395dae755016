"""Write docs/pbs-attributes.md from the attribute table. Usage: make docs."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import table
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs.table import OPENPBS, TITLES, TORQUE
from tools import REPOSITORY

PAGE = REPOSITORY / "docs/pbs-attributes.md"

INTRODUCTION = """\
# PBS attributes

<!-- Generated from plugins/module_utils/pbs/table.py by `make docs`. -->

The attributes of Torque 6.1.3 and OpenPBS 23.06.06 that the [PBS modules and role](pbs.md) know. An empty cell means
that the flavour lacks the attribute. Names ignore letter case. Any other attribute goes through `extended_att`.

| Type | Written as | Equal when |
|---|---|---|
| boolean | `true`, `no`, `1` | they mean the same |
| integer, float | `7`, `"007"`, `1.5` | they are the same number |
| counter | an integer | the server has counted at least that far |
| duration | `"48:00:00"`, `"90:00"` (minutes), `3600` (seconds) | they are as long |
| size | `4gb`, `4096MB`, `1024` (bytes) | they are as large |
| set | a list, a comma string, or one entry a line | they have the same entries |
| list | as a set | the order is the same too |
| limit of... | `["[u:PBS_GENERIC=5]", "[g:physics=20]"]` | each entity has the same value |
| per resource | `NAME.mem: 4gb`, `NAME: {mem: 4gb}` or `NAME: mem=4gb` | by the resource's type |
| per key | `NAME.lprocs: 4` | they are equal as any type |
| queue type | `execution` or `route` | they name the same type |
| node state | `offline` or `free` | both are offline, or neither is |
| flags | letters in any order | they have the same letters |
| host name | a short or full name | the server's is the same, or its full form |

A range never binds a value that the server already holds. On Torque, a server or queue attribute may also leave its
range through `extended_att`. A purge spares an attribute that has a default, cannot be unset or comes from a MoM.
"""


def cell(spec: table.Spec | None) -> str:
    if spec is None:
        return ""
    if spec.refusal:
        return f"refused: {spec.refusal}"
    bounds = f"from {spec.low}" + (f" to {spec.high}" if spec.high is not None else "")
    notes = (
        (spec.low is not None, bounds),
        (spec.choices, "one of " + ", ".join(spec.choices)),
        (spec.default is not None, f"default `{spec.default}`"),
        (spec.only, f"{spec.only.lower()} queues only"),
        (spec.harm, f"only the value that the server holds: {spec.harm}"),
        (spec.reported, "may come from a MoM"),
        (spec.create_only, "only at creation"),
        (not spec.can_unset and not spec.create_only, "cannot be unset"),
    )
    return "; ".join([spec.type, *(text for applies, text in notes if applies)])


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def grid(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(
        ["| " + " | ".join(header) + " |", "|" + "---|" * len(header), *("| " + " | ".join(row) + " |" for row in rows)]
    )


def sections() -> Iterator[str]:
    yield INTRODUCTION.rstrip()
    titles = {"server": "Server", "queue": "Queues", "node": "Nodes", "resource": "Custom resources", "sched": "Sched"}
    for kind, title in titles.items():
        yield f"## {title}"
        rows = [(f"`{name}`", cell(row.get(TORQUE)), cell(row.get(OPENPBS))) for name, row in table.ROWS[kind].items()]
        yield grid(("Attribute", "Torque", "OpenPBS"), rows)
        if kind in table.READ_ONLY:
            yield textwrap.fill(f"Read-only, unless listed above: {code(table.READ_ONLY[kind].split())}.", 120)
    yield "## Nearest equivalents"
    rows = [(kind, f"`{ours}`", f"`{theirs}`") for kind, pairs in table.EQUIVALENTS.items() for ours, theirs in pairs]
    yield grid(("Object", "Torque", "OpenPBS"), rows)
    yield "## Quattor's names"
    rows = [(kind, f"`{name}`", f"`{real}`" if real else "ignored") for (kind, name), real in table.ALIASES.items()]
    yield grid(("Object", "Quattor", "Taken as"), rows)
    for flavor, groups in ((TORQUE, table.TORQUE_RESOURCES), (OPENPBS, table.OPENPBS_RESOURCES)):
        yield f"## Resources built into {TITLES[flavor]}"
        yield grid(("Type", "Resources"), [(kind, code(names.split())) for kind, names in groups.items()])


def render() -> str:
    return "\n\n".join(sections()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
