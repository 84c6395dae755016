# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A drop-in among its neighbours: its file and directory, whether systemd has it, and what overrides it."""

import contextlib
import os
import re
from typing import Iterable, List, Optional, Set, Tuple

from .. import files
from ..change import Plan
from ..errors import Findings
from . import names, unitfile
from .systemctl import State, read_text
from .unitfile import Line, Text

# The directories that systemd searches before /etc/systemd/system.
EARLIER = ("system.control", "transient", "generator.early")
# Only to spare a needless warning: these keys add up, unless an empty value resets them.
ADDS_UP = re.compile(
    r"(Exec|Listen|Condition|Assert|Environment|On[A-Z]).*|.*Paths|After|Before|Wants|Requires|BindsTo|PartOf"
    r"|Conflicts|RequiresMountsFor|Documentation|DeviceAllow|SupplementaryGroups"
)


def plan_file(plan: Plan, path: str, source: Optional[Text], mode: int, findings: Findings) -> bool:
    """Plan a unit file or drop-in, or its removal, with no secret in the diff. Say whether its text changes."""
    before = files.read(path)
    after = files.Entry(files.FILE, source.text.encode(), mode) if source else None
    if before and before.kind not in (files.FILE, files.LINK):
        findings.fault(source.place if source else "", f"{path} must be a file, but it is a {before.kind}")
        return False
    files.plan_entry(plan, path, before, after, unitfile.masked)
    return (before and (before.kind, before.content)) != (after and (after.kind, after.content))


def plan_drop_in(plan: Plan, path: str, source: Optional[Text], findings: Findings) -> bool:
    """Plan a drop-in with its directory, which goes with the last file. Say whether its text changes."""
    directory = os.path.dirname(path)
    if source:
        files.plan_path(plan, directory, files.Entry(files.DIRECTORY, b"", 0o555), source.place, findings)
    changed = plan_file(plan, path, source, 0o444, findings)
    if source is None and os.path.isdir(directory) and not os.path.islink(directory):
        leftover = os.path.join(directory, files.TEMPORARY)
        if set(_neighbours(path)) <= {path, leftover}:
            for unwanted in (leftover, directory):
                files.plan_entry(plan, unwanted, files.read(unwanted), None, files.hide)
    return changed


def _neighbours(path: str) -> List[str]:
    directory = os.path.dirname(path)
    with contextlib.suppress(OSError):
        return [os.path.join(directory, name) for name in os.listdir(directory)]
    return []


def hidden_by(path: str, state: State) -> Optional[str]:
    """The drop-in of the same name that systemd reads in place of this one."""
    rivals = (other for other in state.drop_ins if os.path.basename(other) == os.path.basename(path))
    return next((other for other in rivals if _rank(other) < _rank(path)), None)


def _rank(path: str) -> Tuple[bool, int, int]:
    root, directory = os.path.split(os.path.dirname(path))
    order = 0 if root.endswith(EARLIER) else 1 if root == names.ROOT else 2
    return directory[: -len(".d")] in names.TYPES, order, -len(directory)


def is_listed(path: str, state: State) -> bool:
    """Whether systemd has the drop-in for this unit. It lists one in a linked directory by its real path."""
    return path in state.drop_ins or os.path.realpath(path) in state.drop_ins


def warn_of_overrides(path: str, source: Text, states: Iterable[State], findings: Findings) -> None:
    """Warn of other files that win over ours, which systemd passes in silence."""
    lines = unitfile.parse(source.text)
    others = {other for other in _neighbours(path) if other.endswith(".conf")}
    environment_files = set()
    for state in states:
        others.update(state.drop_ins)
        environment_files.update(state.environment_files)
        rival = hidden_by(path, state)
        if rival:
            findings.warn(source.place, f"{state.name} reads {rival} in place of {path}")
    for other in sorted(others):
        if os.path.basename(other) > os.path.basename(path):
            lost = shadowed(lines, unitfile.parse(read_text(other)))
            if lost:
                findings.warn(source.place, f"{other} is read later and overrides {', '.join(sorted(lost))}")
    variables = {name for line in lines for name, value in line.variables}
    for other in sorted(environment_files) if variables else []:
        lost = variables.intersection(line.key for line in unitfile.parse(read_text(other)))
        if lost:
            findings.warn(source.place, f"the EnvironmentFile {other} overrides {', '.join(sorted(lost))}")


def shadowed(ours: List[Line], later: List[Line]) -> Set[str]:
    """Our keys and variables to which a later file gives another value."""
    values = {(line.section, line.key): line.value for line in ours if line.key}
    variables = dict(variable for line in ours for variable in line.variables)
    lost = set()
    for line in later:
        differs = values.get((line.section, line.key), line.value) != line.value
        if differs and not (line.value and ADDS_UP.fullmatch(line.key)):
            lost.add(line.key)
        lost.update(f"the variable {name}" for name, value in line.variables if variables.get(name, value) != value)
    return lost
