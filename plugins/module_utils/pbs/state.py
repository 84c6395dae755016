# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a server holds, and parsing it from the output of its commands."""

import re
from typing import Callable, Dict, List, NamedTuple, Optional, Tuple

from .datatypes import host_key
from .table import OPENPBS

Attributes = Dict[str, str]
#: Objects of one kind by name. The server is the one object of its kind, and its name is empty.
Objects = Dict[str, Attributes]

_ATTRIBUTE = re.compile(r" {4,5}([A-Za-z][\w.-]*) = ?(.*)")
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "\x0e": "<"}
_ELEMENT = re.compile(r"<(\w+)>([^<]*)</\1>")


#: The key under which the server's attributes hold its name. No attribute can be called that.
SERVER_NAME = "@name"
#: The kinds that have one object, and its name.
SINGLE = {"server": "", "sched": "default"}


class Caller(NamedTuple):
    user: str = "root"
    host: str = ""


class State:
    """A server at one moment. Each part is read when it is first needed, and only once."""

    def __init__(
        self,
        flavor: str,
        read: Optional[Callable[[str], Objects]] = None,
        caller: Optional[Caller] = None,
        own_names: Callable[[], Tuple[str, ...]] = tuple,
        look_up: Callable[[str, str], Optional[str]] = lambda _kind, _name: None,
    ) -> None:
        self.flavor = flavor
        #: Without a reader, the state is that of an empty server, and the real one may hold more.
        self.known = read is not None
        self.caller = caller or Caller()
        #: The names that Torque adds to its own acl_hosts at every start.
        self.own_names = own_names
        #: The id of a ``user`` or ``group``, or a ``host``'s address. Empty if there is none, and None if not known.
        self.look_up = look_up
        self._read = read
        self._parts: Dict[str, Objects] = {}

    def __getitem__(self, kind: str) -> Objects:
        if kind not in self._parts:
            self._parts[kind] = self._read(kind) if self._read else {SINGLE[kind]: {}} if kind in SINGLE else {}
        return self._parts[kind]

    @property
    def server_name(self) -> str:
        return self["server"][""].get(SERVER_NAME, "")


def parse_blocks(text: str, heading: str = "") -> Objects:
    """Parse qstat -f, OpenPBS's pbsnodes and ``list resource``, whose names follow ``heading``.

    A limit has a line for each entity. A stored newline comes out raw, so any other line belongs to the value above.
    """
    objects: Objects = {}
    current: Attributes = {}
    last = ""
    # Even unwrapped, Torque breaks a list after a comma every 65,536 characters.
    lines = text.replace(",\n\t", ",").split("\n")
    for number, line in enumerate(lines):
        match = _ATTRIBUTE.match(line)
        if match:
            last, value = match.groups()
            if last not in current:
                current[last] = value
            elif value.startswith("["):
                current[last] += "," + value
        elif (
            line and line.startswith(heading) and (not last or not lines[number - 1]) and _opens(lines, number, heading)
        ):
            current, last = objects.setdefault(line[len(heading) :].strip(), {}), ""
        elif line and last:
            current[last] += "\n" + line if lines[number - 1] else "\n\n" + line
    return objects


def _opens(lines: List[str], number: int, heading: str) -> bool:
    following = lines[number + 1] if number + 1 < len(lines) else ""
    if heading:
        return bool(_ATTRIBUTE.match(following))
    return following.startswith("     Mom = ")


def parse_torque_nodes(text: str) -> Objects:
    """Parse ``pbsnodes -x``. An XML parser would reject the control characters that a note may hold."""
    objects: Objects = {}
    for block in text.split("<Node>")[1:]:
        attributes = {
            name: _unescape(value) if "&" in value or "\x0e" in value else value
            for name, value in _ELEMENT.findall(block)
        }
        if "name" in attributes:
            objects[attributes.pop("name")] = attributes
    return objects


def _unescape(value: str) -> str:
    return re.sub("|".join(_ESCAPES), lambda match: _ESCAPES[match.group()], value)


def is_reservation(flavor: str, queue: str) -> bool:
    """Whether the queue is one that OpenPBS made for a reservation."""
    return flavor == OPENPBS and bool(re.fullmatch(r"[RSM][0-9]+", queue))


def is_vnode(name: str, attributes: Attributes) -> bool:
    """Whether an OpenPBS node is a part of a host with another name."""
    return host_key(attributes.get("Mom", name)) != host_key(name)
