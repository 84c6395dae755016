# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Settings that a server takes without a word, and that are seldom what was meant. Pure."""

import re
from typing import Any, Iterator, Tuple

from ..values import entries
from . import datatypes, table
from .datatypes import DURATION, INTEGER, SIZE
from .state import Attributes, State
from .table import TORQUE

#: An attribute, and what is odd about it.
Caution = Tuple[str, str]
#: For each list of names, what they are names of, and the attribute that puts it in force.
LISTS = {
    "acl_groups": ("group", "acl_group_enable"),
    "acl_hosts": ("host", "acl_host_enable"),
    "acl_resv_groups": ("group", "acl_resv_group_enable"),
    "acl_resv_hosts": ("host", "acl_resv_host_enable"),
    "acl_resv_users": ("user", "acl_resv_user_enable"),
    "acl_users": ("user", "acl_user_enable"),
    "submit_hosts": ("host", ""),
}
#: A name server that is slow to say no must not hold a run up.
MOST_LOOKUPS = 50


def of_spelling(kind: str, name: str, value: Any) -> str:
    """For a value as the user wrote it."""
    text = str(value).strip()
    if kind == SIZE and re.fullmatch(r"[1-9][0-9]{0,5}", text):
        return f"has no unit, so it is {text} bytes; write {text}mb or {text}gb, or {text}b if you mean that"
    if kind == DURATION and "." in name and re.fullmatch(r"[0-9]*[1-9][0-9]*:[0-9]+", text):
        return f'is minutes and seconds; write "{text}:00" for hours, or "00:{text}" if you mean that'
    return ""


def of_lists(state: State, before: Attributes, writes: Attributes) -> Iterator[Caution]:
    after = {**before, **writes}
    for name, (kind, switch) in LISTS.items():
        held = set(entries(before.get(name)))
        new = [each for each in entries(writes.get(name)) if each not in held]
        for member in new[:MOST_LOOKUPS]:
            bare = member.lstrip("+-").partition("@")[0]
            if bare and "*" not in bare and state.look_up(kind, bare) == "":
                lack = "does not resolve" if kind == "host" else f"is no {kind}"
                yield name, f"{bare} {lack} on the server"
        if new and switch and after.get(switch) != "True" and (state.known or switch in writes):
            yield name, f"has no effect until {switch} is true"


def of_node(state: State, server: Attributes, before: Attributes, writes: Attributes) -> Iterator[Caution]:
    is_torque, note = state.flavor == TORQUE, table.NOTE[state.flavor]
    if "np" in writes and server.get("auto_node_np") == "True":
        yield "np", "the server replaces it with the MoM's own count while auto_node_np is true; leave one of them out"
    for name, value in writes.items():
        assigned = before.get(name.replace("resources_available.", "resources_assigned."), "")
        used = str(_slots(before.get("jobs", ""))) if (is_torque, name) == (True, "np") else assigned
        is_amount = name == "np" or name.startswith("resources_available.")
        if is_amount and any(datatypes.exceeds(kind, used, value) for kind in (INTEGER, SIZE)):
            yield name, f"is less than the {used} that running jobs hold; they go on"
    if writes.get("state") == datatypes.FREE and before.get(note):
        yield "state", f"opens a node that was offline with the {note} {before[note][:80]!r}"


def _slots(jobs: str) -> int:
    """Torque lists them as ``0-1,4/7.head,2/8.head``."""
    ranges = re.findall(r"(?:^|,) ?([0-9]{1,9})(?:-([0-9]{1,9}))?(?=[,/])", jobs)
    return sum(int(last or first) - int(first) + 1 for first, last in ranges)
