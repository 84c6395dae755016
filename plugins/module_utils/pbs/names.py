# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The names of queues, nodes and resources: which are legal, and ranges of nodes."""

import re
from typing import List

from .. import hostlist
from ..errors import HpcError
from .schema import Schema, is_resource_name
from .table import OPENPBS, TORQUE

MAX_OBJECTS = 100_000

_QUEUE = "up to 15 letters, digits and {}, starting with a letter"
_RULES = {
    ("queue", TORQUE): (re.compile(r"[A-Za-z][A-Za-z0-9_.+-]{0,14}"), _QUEUE.format("_ . + -")),
    ("queue", OPENPBS): (re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,14}"), _QUEUE.format("_ -")),
    ("node", TORQUE): (
        # At a restart, Torque drops a node whose name starts with a digit.
        re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,254}"),
        "a host name that starts with a letter, or a range of two or more such as n[01-16]",
    ),
    ("node", OPENPBS): (
        re.compile(r"[A-Za-z0-9][][A-Za-z0-9_.-]{0,78}"),
        "a host or vnode name of up to 79 characters, or a range such as n[01-16]",
    ),
}


def check(schema: Schema, kind: str, name: str) -> None:
    """Raise HpcError for a name that qmgr would refuse, or read as something else."""
    if kind == "resource":
        if not is_resource_name(name):
            raise HpcError(f"{name[:80]!r} is no resource name; expected letters, digits, _ and -, after a letter")
        if name.lower() in schema.built_in:
            raise HpcError(f"{name} is built into OpenPBS, and cannot be declared")
        return
    pattern, expected = _RULES[kind, schema.flavor]
    if not pattern.fullmatch(name):
        raise HpcError(f"{name[:80]!r} is no {kind} name on {schema.title}; expected {expected}")
    if name.lower() in ("true", "false"):
        raise HpcError(f"a {kind} cannot be called {name}; put quotes around a name that YAML takes for a boolean")
    if schema.is_attribute(kind, name):
        raise HpcError(f"a {kind} cannot be called {name}: qmgr takes that for an attribute")
    if (kind, schema.flavor) == ("node", TORQUE) and name in ("all", "ALL"):
        raise HpcError(f"a node cannot be called {name}: Torque takes that for every node")


def expand(text: str) -> List[str]:
    """List the nodes of a host list. Brackets around a single number are part of the name, as in a vnode."""
    if not re.search(r"[][\s,]", text):
        return [text]
    hidden = re.sub(r"\[([0-9]+)\]", "\u27e6\\1\u27e7", text)
    names = hostlist.expand(hidden, MAX_OBJECTS, MAX_OBJECTS)
    return names if hidden == text else [name.replace("\u27e6", "[").replace("\u27e7", "]") for name in names]
