# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A server's state as the variables of the pbsserver role. Pure."""

from typing import Any, Dict

from .. import hostlist
from ..errors import Findings
from ..values import entries, grouped
from . import datatypes, target
from .datatypes import BOOLEAN, COUNTER, INTEGER, QUEUE_TYPE
from .directives import is_divisible
from .schema import Schema
from .state import SERVER_NAME, Attributes, Objects, State, is_reservation
from .table import NOTE


def _node_settings(state: State, with_states: bool) -> Objects:
    """Offline states and their notes belong to operators and health checkers. With auto_node_np, np is the MoM's."""
    passing = [] if with_states else ["state", NOTE[state.flavor]]
    passing += ["np"] if state["server"][""].get("auto_node_np") == "True" else []
    return {name: {k: v for k, v in held.items() if k not in passing} for name, held in state["node"].items()}


def variables(state: State, findings: Findings, with_states: bool = False) -> Dict[str, Any]:
    schema, nodes = Schema(state), _node_settings(state, with_states)

    def values(kind: str, name: str, held: Attributes) -> Dict[str, Any]:
        for attribute in held:
            if attribute != SERVER_NAME and not schema.spec(kind, attribute):
                findings.warn("", f"The {kind} attribute {attribute} is not known, and is left out.")
        return _typed(schema, kind, target.settable(schema, kind, name, held), findings)

    def entry(kind: str, name: str, held: Attributes) -> Dict[str, Any]:
        """What is outside the table's range goes through extended_att, so that an empty server takes it too."""
        found = values(kind, name, held)
        unusual = [attribute for attribute in found if schema.is_unusual(kind, attribute, held[attribute])]
        extended = [{"attribute": attribute, "value": found.pop(attribute)} for attribute in unusual]
        return {"attributes": found, **({"extended_att": extended} if extended else {})}

    alike = grouped((frozenset(target.settable(schema, "node", name, nodes[name]).items()), name) for name in nodes)
    queues = {name: held for name, held in state["queue"].items() if not is_reservation(state.flavor, name)}
    sched = state["sched"].get("default")
    return {
        "pbsserver_flavor": state.flavor,
        "pbsserver_resources": {name: values("resource", name, held) for name, held in state["resource"].items()},
        **{f"pbsserver_{key}": part for key, part in entry("server", "", state["server"][""]).items()},
        **({"pbsserver_sched": values("sched", "default", _unreported(sched))} if sched else {}),
        "pbsserver_queues": {name: entry("queue", name, held) for name, held in queues.items()},
        "pbsserver_nodes": {
            item: entry("node", members[0], nodes[members[0]])
            for members in alike.values()
            for item in hostlist.full_ranges(members)
        },
    }


def _unreported(sched: Attributes) -> Attributes:
    """The scheduler writes its own errors into its comment."""
    return {name: value for name, value in sched.items() if name != "comment"}


def _typed(schema: Schema, kind: str, settings: Attributes, findings: Findings) -> Dict[str, Any]:
    typed: Dict[str, Any] = {}
    for name, held in settings.items():
        datatype = schema.type(kind, name)
        try:
            text = datatypes.canonical(datatype, held)
        except ValueError as error:
            findings.warn("", f"The {kind} attribute {name} is left out: {error}, but the server holds {held[:80]!r}.")
            continue
        if datatype == BOOLEAN:
            typed[name] = text == "True"
        elif datatype in (INTEGER, COUNTER):
            typed[name] = int(text)
        elif is_divisible(datatype):
            typed[name] = entries(text)
        else:
            typed[name] = text.lower() if datatype == QUEUE_TYPE else text
    return typed
