# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turning what ``systemd-analyze verify`` says about staged files into faults and warnings.

Its exit status is no verdict: that is 0 when a line is dropped, and 1 for faults in other people's files.
"""

import functools
import os
import re
from typing import Collection, Dict, List, Mapping, Optional

from .. import commands
from ..errors import Findings, suggestion
from . import cycles, names, systemctl, unitfile
from .systemctl import State, read_text
from .unitfile import Line, Text

# Remarks on a line that is obeyed all the same. Any other remark counts as a dropped line.
OBEYED = re.compile(
    r"Unit (uses|configured to use) |Ignoring unknown escape sequences|Special user \S+ configured"
    r"|\w+= references (a )?path below legacy directory|Standard output type \S+ is obsolete"
    r"|Unit dependency type \S+ is obsolete|(The )?\w+=\S* (\w+ )?is deprecated(?!.*[Ii]gnor)"
)
# What is said in place of systemd's own words, which quote the value.
SECRET_CAUSES = {
    "specifier": "a % starts a specifier that systemd does not know; write %%, or give Environment as a mapping",
    "Invalid environment assignment": "a word is not NAME=value; quote values with spaces, or give a mapping",
    "": "systemd cannot read this value; look at its quotes, backslashes and special characters",
}
QUOTES_NO_VALUE = ("Unknown key", "Unknown lvalue", "Assignment outside of section", "Missing '='")
ROOTED = re.compile(r"^\s*(RootDirectory|RootImage|Bind(ReadOnly)?Paths)\s*=", re.MULTILINE)

known_keys = functools.lru_cache(maxsize=None)(systemctl.known_keys)


def judge(name: names.Name, state: State, texts: Mapping[str, Text], coming: Collection[str], found: Findings) -> None:
    """Report what systemd would make of the unit if each path held its text. ``coming`` are paths about to be made."""
    unit = state.name if name.is_family else str(name)
    fragment = f"{names.ROOT}/{unit}"
    ours = {path: source.text for path, source in texts.items()}
    # verify does not see what generators made, such as the mounts of fstab.
    made = state.get("FragmentPath")
    generated = {fragment: read_text(made)} if made.startswith("/run/") else {}
    staged = {**generated, **ours}
    is_scope = name.type == "scope"
    output = _verify_scope(name, texts) if is_scope else systemctl.verify(unit, staged, names.ROOT)
    absent = re.compile(rf"Unit (file )?({re.escape(unit)}|{re.escape(state.name)}) (not found|is masked)")
    # The alias of a masked unit is reported under that unit's name.
    said = output.stderr if output else ""
    stand_in = bool(absent.search(said) or re.search(r"(?m)^Unit \S+ is masked", said))
    if stand_in:
        # Drop-ins are read only for a unit that exists.
        output = systemctl.verify(unit, {**staged, fragment: "[Unit]\n"}, names.ROOT)
    verdict = Verdict(name, state, texts, coming, found)
    if output is None:
        found.warn(verdict.place, "systemd-analyze is not installed, so the text was not checked")
    else:
        faults = len(found.faults)
        verdict.read(output, unit, lines_only=stand_in or is_scope)
        if not (stand_in or is_scope or len(found.faults) > faults):
            cycles.check(unit, state.name, generated, ours, verdict.place, found)


def _verify_scope(name: names.Name, texts: Mapping[str, Text]) -> Optional[commands.Output]:
    """No scope loads from a file. So a service judges the values, and systemd's own list the keys."""
    other = {"[Scope]": "[Service]", "[Service]": "[Scope]", "'Scope'": "'Service'", "'Service'": "'Scope'"}
    swap = functools.partial(re.compile("|".join(map(re.escape, other))).sub, lambda match: other[match.group()])
    service = names.Name("batchyard_scope", "service")
    staged = {path.replace(name.directory, service.directory): swap(source.text) for path, source in texts.items()}
    staged[f"{names.ROOT}/{service}"] = "[Service]\nExecStart=/bin/true\n"
    output = systemctl.verify(str(service), staged, names.ROOT)
    if output is None:
        return None
    said = swap(output.stderr).replace(service.directory, name.directory).replace(str(service), name.example)
    keys = known_keys()
    only_for_services = set(keys.get("Service", [])) - set(keys.get("Scope", []))
    for path, source in texts.items():
        for line in unitfile.parse(source.text):
            if line.section == "Scope" and line.key in only_for_services:
                said += f"\n{path}:{line.last}: Unknown key '{line.key}' in section [Scope]."
    return output._replace(stderr=said)


def hint(line: Line, unit_type: str, keys: Dict[str, List[str]]) -> str:
    """The right section or spelling for a header or key that systemd does not know."""
    sections = [section for section in ("Unit", unit_type.capitalize(), "Install") if section in keys]
    if line.text.startswith("["):
        return suggestion(line.section, sections) or f" (a {unit_type} has {', '.join(sections)})"
    for section in sections:
        if line.key in keys[section]:
            return f" ({line.key} belongs in [{section}])"
    for section in sorted(sections, key=lambda section: section != line.section):
        nearest = suggestion(line.key, keys[section])
        if nearest:
            return nearest if section == line.section else nearest.replace("?", f" in [{section}]?")
    return ""


def _numbered(text: str) -> Dict[int, Line]:
    """The lines by the numbers that this host's systemd gives them. 239 counts a line and its continuations as one."""
    by_row = {row: line for line in unitfile.parse(text) for row in range(line.first, line.last + 1)}
    ends = unitfile.row_ends(text)
    if ends[-1] == len(ends) or systemctl.version() > 239:
        return by_row
    return {number: by_row[row] for number, row in enumerate(ends, 1) if row in by_row}


class Verdict:
    """Sorts the lines of one verify run."""

    def __init__(
        self, name: names.Name, state: State, texts: Mapping[str, Text], coming: Collection[str], findings: Findings
    ) -> None:
        self.name, self.state, self.texts, self.coming, self.findings = name, state, texts, coming, findings
        self.place = list(texts.values())[-1].place
        self.ours = "\n".join(source.text for source in texts.values())
        self.lines: Dict[str, Dict[int, Line]] = {}

    def read(self, output: commands.Output, unit: str, lines_only: bool) -> None:
        own = f"(?:{re.escape(unit)}|{re.escape(self.state.name)})"
        remarks, unloadable, understood = [], False, output.rc == 0
        for said in dict.fromkeys(output.stderr.splitlines()):
            on_line = re.match(r"(/\S+?):(\d+): (.*)", said)
            on_unit = re.match(rf"{own}: (.*)", said)
            if on_line:
                self._line(on_line.group(1), int(on_line.group(2)), on_line.group(3))
            elif re.search(rf"Unit {own} (has a bad unit file|failed to load|is not loaded properly)", said):
                unloadable = understood = True
            elif cycles.REMARK.search(said):
                understood = True
            elif on_unit:
                remarks.append(on_unit.group(1))
        if output.rc < 0 or not (understood or remarks):
            last = [row for row in output.stderr.splitlines() if not row.startswith("/")][-3:]
            self.findings.fault(self.place, f"systemd-analyze verify failed ({output.rc}): {' '.join(last)}")
        elif unloadable and not lines_only:
            cause = " ".join(remarks) or "it has a bad setting."
            advice = " Put an empty ExecStart= line before yours." if "more than one ExecStart" in cause else ""
            self.findings.fault(self.place, f"{unit} would not load: {cause}{advice}")
        elif not lines_only:
            for remark in remarks:
                self._remark(unit, remark)

    def _line(self, path: str, number: int, cause: str) -> None:
        source = self.texts.get(path)
        if not (source or path in self.state.drop_ins or os.path.dirname(path) == self.name.directory):
            return
        line = self._find(path, number)
        obeyed = OBEYED.match(cause)
        if (line is None or line.is_secret) and not cause.startswith(QUOTES_NO_VALUE):
            cause = next(ours for theirs, ours in SECRET_CAUSES.items() if theirs in cause)
        if source is None or line is None:
            (self.findings.fault if source else self.findings.warn)(f"{path}:{number}", cause)
            return
        if cause.startswith(("Unknown", "Assignment outside")) and len(self.findings.faults) < 100:
            cause += hint(line, self.name.type, known_keys())
        report = self.findings.warn if obeyed else self.findings.fault
        lead = "systemd warns about" if obeyed else "systemd would drop"
        report(source.place_of(line), f"{lead} `{line.shown[:200]}`: {cause[:500]}")

    def _find(self, path: str, number: int) -> Optional[Line]:
        if path not in self.lines:
            self.lines[path] = _numbered(self.texts[path].text if path in self.texts else read_text(path))
        return self.lines[path].get(number)

    def _remark(self, unit: str, remark: str) -> None:
        program = re.match(r"Command (.+) is not executable", remark)
        needed = re.match(r"Failed to create \S+: Unit (\S+) ", remark)
        report = self.findings.warn
        if program:
            path = program.group(1)
            # systemd 247 does not look for a bare name.
            if path in self.coming or ("/" not in path and commands.find(path)):
                return
            rooted = self.state.get("RootDirectory") or self.state.get("RootImage") or ROOTED.search(self.ours)
            # A leading "-" lets the program fail, which systemd 239 overlooks here.
            optional = re.search(rf"""=\s*["']?[@:+!]*-[@:+!]*{re.escape(path)}""", self.ours)
            if path in self.ours and not (rooted or optional):
                report = self.findings.fault if os.path.exists(path) else self.findings.missing
        elif needed:
            if systemctl.state(needed.group(1)).loaded:
                return
            if needed.group(1) in self.ours:
                report = self.findings.missing
        elif remark.startswith("Failed to create"):
            report = self.findings.fault
        report(self.place, f"{unit}: {remark}")
