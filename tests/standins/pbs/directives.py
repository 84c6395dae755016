"""qmgr's language."""

import re
from typing import NamedTuple

from .errors import BadSyntax, NotModelled

VERBS = ("create", "delete", "set", "unset", "list", "print", "quit", "import")
KINDS = ("server", "queue", "node", "resource", "sched", "hook")
SETTING = re.compile(r"""\s*([^\s=,"']+?)\s*(\+=|-=|=)\s*("[^"]*"|'[^']*'|[^\s,"';#]+)\s*(?:,|$)""")
# Quotes hide ; and #, but not the end of the line.
STATEMENT = re.compile(r"""(?:"[^"]*"?|'[^']*'?|[^;#"'])+|#.*""")


class Setting(NamedTuple):
    name: str
    operator: str
    value: str


class Directive(NamedTuple):
    verb: str
    kind: str
    #: [""] for the server.
    names: list
    #: Settings for create and set, attribute names for unset and list.
    items: list


def lines(text):
    """The lines of standard input, with those that end in a backslash joined to the next."""
    return re.findall(r"(?:\\\n|[^\n])+", text)


def statements(line):
    parts = STATEMENT.findall(line.replace("\\\n", " "))
    return [part.strip() for part in parts if part.strip() and not part.startswith("#")]


def parse(text, server):
    verb, kind, rest = [*text.split(None, 2), "", ""][:3]
    verb = _complete(verb, VERBS)
    if verb == "quit":
        return Directive(verb, "", [], [])
    kind = _complete(kind, KINDS)
    if verb == "print":
        raise NotModelled(text)
    first, after = [*rest.split(None, 1), "", ""][:2]
    if kind != "server":
        names, rest = first.split(",") if first else [], after
    elif first in server.own_names:
        names, rest = [""], after
    else:
        names = [""]
        _check_server_attribute(first, verb, server)
    if verb == "import":
        items = rest.split()
    elif verb in ("create", "set"):
        items = _settings(rest, server.flavor)
    else:
        # After a resource's name, Torque takes a comma for a part of that name.
        items = re.findall(r"[^\s,.]+\.\S+|[^\s,]+" if server.flavor == "torque" else r"[^\s,]+", rest)
    if names and not items and verb in ("set", "unset"):
        raise BadSyntax
    return Directive(verb, kind, names, items)


def _complete(word, choices):
    for choice in choices:
        if word and choice.startswith(word):
            return choice
    raise BadSyntax


def _check_server_attribute(word, verb, server):
    """A first word that is no attribute is taken for the name of another server."""
    name = re.split(r"[.=+-]" if server.flavor == "torque" else r"[.=+,-]", word)[0]
    if name and name.lower() not in server.bases("server"):
        raise NotModelled(f"list server {word}") if verb == "list" else BadSyntax


def _settings(text, flavor):
    settings, position = [], 0
    while position < len(text):
        match = SETTING.match(text, position)
        if not match:
            raise BadSyntax
        name, operator, value = match.groups()
        if flavor == "openpbs" and ("&" in value or not value.isascii()):
            raise BadSyntax
        settings.append(Setting(name, operator, value[1:-1] if value[0] in "\"'" else value))
        position = match.end()
    return settings
