# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A server's nodes by the MoM that serves them, which on OpenPBS may have several vnodes. Pure."""

import re
from typing import Dict, List, NamedTuple, Tuple

from .datatypes import FREE, OFFLINE, PENDING, host_key
from .state import Attributes, Objects

AWAY = {"down", "state-unknown", "Stale", "stale", "unresolvable", PENDING}
#: Starts the note of a node that is offline while a job tries new scripts. The node's own note follows it.
HELD = "batchyard: a job tries new scripts here."
LONGEST_NOTE = 250
_KIND = ("queue", "np", "gpus", "properties", "pbs_version", "resources_available.arch", "resources_available.ncpus")


def flags(node: Attributes) -> List[str]:
    return node.get("state", "").split(",")


def note(node: Attributes) -> str:
    return node.get("note") or node.get("comment", "")


def as_note(text: str) -> str:
    """What both servers can store of a text."""
    return re.sub(r"[^ -~]|[\"'\\<>&#;,]", " ", text)[:LONGEST_NOTE].strip()


def is_held(node: Attributes, hold: str = HELD) -> bool:
    return OFFLINE in flags(node) and note(node).startswith(hold)


class Mom(NamedTuple):
    name: str
    #: Those of its vnodes that have CPUs, or else all.
    vnodes: Objects
    #: What the note of our own hold starts with.
    hold: str = HELD

    def _flags(self) -> Dict[str, List[str]]:
        """Our own hold does not count."""
        return {
            name: [flag for flag in flags(node) if not (flag == OFFLINE and is_held(node, self.hold))] or [FREE]
            for name, node in self.vnodes.items()
        }

    @property
    def is_away(self) -> bool:
        return all(AWAY.intersection(each) for each in self._flags().values())

    @property
    def is_held(self) -> bool:
        return any(is_held(node, self.hold) for node in self.vnodes.values())

    @property
    def out(self) -> str:
        """Why it takes no jobs, or nothing."""
        if not all(OFFLINE in each or AWAY.intersection(each) for each in self._flags().values()):
            return ""
        first = next(iter(self.vnodes.values()))
        return f"{first.get('state')} ({note(first)})" if note(first) else first.get("state", "")

    @property
    def room(self) -> str:
        """A vnode with a free CPU, or nothing."""
        return next((name for name, each in self._flags().items() if each == [FREE]), "")

    @property
    def kind(self) -> Tuple[str, ...]:
        return tuple(next(iter(self.vnodes.values())).get(name, "") for name in _KIND)


def of(nodes: Objects, hold: str = HELD) -> Dict[str, Mom]:
    """By the short name of the MoM's host."""
    grouped: Dict[str, Objects] = {}
    for name, node in nodes.items():
        grouped.setdefault(host_key(node.get("Mom", name)), {})[name] = node
    return {
        name: Mom(name, {k: v for k, v in vnodes.items() if v.get("resources_available.ncpus") != "0"} or vnodes, hold)
        for name, vnodes in grouped.items()
    }
