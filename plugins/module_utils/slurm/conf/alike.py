# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Files on a host that say what is declared, in another order. Rewriting them would disturb daemons for nothing."""

import os
import re
from typing import Dict, List

from ...errors import Findings
from . import compare, includes, text
from .beside import Content
from .declaration import Declaration
from .text import Line

#: These refer to nodes, and always follow them.
_NEVER_MOVED = {"include", "nodeset", "downnodes", "partitionname"}


def says_the_same(found: str, wanted: str, lines: List[Line]) -> bool:
    """Whether a file has the text that was rendered from these lines, but for the order of the mappings' keys."""
    if found == wanted or not lines or wanted != text.HEADER + text.join(lines):
        return found == wanted
    unordered = {key for line in lines for key in line.unordered}

    def plain(word: str) -> str:
        key, _equals, value = word.partition("=")
        return f"{key}={sorted(value.split(','))}" if key.lower() in unordered else word

    def rows(whole: str) -> List[List[str]]:
        found = [re.findall(r'(?:"[^"]*"|\S)+', row) for row in whole.split("\n")]
        # The lines of gres.conf are a list. Elsewhere only those with the same key are.
        is_list = any(line.key in line.fields for line in lines)
        ordered = found if is_list else sorted(found, key=lambda words: "".join(words[:1]).partition("=")[0])
        return [sorted(map(plain, words)) for words in ordered]

    return rows(found) == rows(wanted)


def as_it_lies(declaration: Declaration, path: str) -> Declaration:
    """The declaration, with the text of each file at or beside ``path`` that says the same."""

    def beside(content: Content) -> Content:
        found = includes.read_text(os.path.join(os.path.dirname(path), content.file.name))
        return content._replace(text=found) if says_the_same(found, content.text, content.lines) else content

    found = includes.read_text(path)
    same = found != declaration.text and says_the_same(found, declaration.text, declaration.written)
    if same and text.setting(declaration.written, "include") and path == declaration.path:
        same = not compare.changed_keys(includes.load(path), includes.follow(declaration.written, path, Findings()))
    contents = {name: beside(content) for name, content in declaration.beside.items()}
    return declaration._replace(text=found if same else declaration.text, beside=contents)


def with_includes_in_place(declaration: Declaration, findings: Findings) -> Declaration:
    """Slurm takes the last of two values. So a key that an included file also sets keeps its side of the Include."""
    lines, path = declaration.written, declaration.path
    given = [line for line in lines if line.place.startswith(f"{declaration.place}.")]
    named = [line for line in given if line.key == "include"]
    if not named:
        return declaration
    included = [line for line in includes.follow(given, path, Findings(), declaration.given) if line not in given]
    theirs, old = {line.key for line in included}, includes.load(path)
    _check_defaults(declaration, named, findings)
    both = theirs & {line.key for line in old if includes.source(line) == path} - _NEVER_MOVED
    wins = {line.key: includes.source(line) == path for line in old if line.key in both}
    start = lines.index(named[0])
    moved = [line for line in given if line.key in wins and wins[line.key] != (lines.index(line) > start)]
    if not moved:
        return declaration
    for line in moved:
        side = "after" if wins[line.key] else "before"
        findings.warn(
            line.place, f"stays {side} the Include that sets it too, but would not on a new host; set it once"
        )
    rest = [line for line in lines if line not in moved]
    start = rest.index(named[0])
    before, after = ([line for line in moved if wins[line.key] == side] for side in (False, True))
    lines = [*rest[:start], *before, *named, *after, *rest[start + len(named) :]]
    return declaration.with_lines(lines, Findings())._replace(text=text.HEADER + text.join(lines))


def _check_defaults(declaration: Declaration, named: List[Line], findings: Findings) -> None:
    """A DEFAULT line holds for what follows it. An Include among the settings comes before all nodes and partitions."""
    path, found = declaration.path, includes.read_text(declaration.path)
    prefix = declaration.place[: -len("config")]
    old = [] if found.startswith(text.HEADER) else text.parse(found, path, Findings())
    places = {includes.target(line, path): index for index, line in enumerate(old) if line.key == "include"}
    for line in (line for line in named if includes.target(line, path) in places):
        above, inside = old[: places[includes.target(line, path)]], includes.follow([line], path, Findings())
        for key, variable in (("nodename", "nodes"), ("partitionname", "partitions")):
            own, theirs = ([each for each in some if each.key == key] for some in (above, inside))
            if _inherited(own + theirs) != _inherited(theirs + own):
                findings.fault(
                    line.place,
                    f"{line.value} would move above the {variable}, and a DEFAULT line would then hold for others than"
                    f" now. Put {{Include: {line.value}}} at its place in {prefix}{variable}",
                )


def _inherited(records: List[Line]) -> Dict[str, Dict[str, str]]:
    defaults: Dict[str, str] = {}
    fields = {}
    for line in records:
        if line.value.upper() == "DEFAULT":
            defaults = {**defaults, **line.fields}
        else:
            fields[line.value] = {**defaults, **line.fields}
    return fields
