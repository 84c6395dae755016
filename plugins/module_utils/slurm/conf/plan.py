# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Judging a declaration on a host, and planning its files."""

import hashlib
import os
import re
from typing import List, NamedTuple, Optional, Set

from ... import files, values
from ...change import Plan, Step
from ...entry import Params
from ...errors import LISTED_FAULTS, Findings, suggestion
from ...runtime import Marker
from .. import programs
from . import checks, compare, includes, keys, text
from .declaration import Declaration, declare
from .text import Line


class Change(NamedTuple):
    """slurm.conf before and after, with its includes in place."""

    old: List[Line]
    new: List[Line]
    changed_keys: Set[str]
    #: gres.conf or cgroup.conf changes.
    other_files: bool
    #: A file is written, if only for a comment.
    writes: bool

    def action(self, restart_keys: Set[str], version: Optional[keys.Version]) -> str:
        return compare.action(self.changed_keys, restart_keys, self.other_files, version)


def plan_module(params: Params, findings: Findings) -> Plan:
    path = values.absolute_path(params["path"], "path", findings)
    plan = Plan()
    change = plan_files(plan, declare(params, findings), path, findings)
    version = programs.version() if change.writes else None
    action = _plan_telling(plan, path, change.action(compare.controller_restart_keys(version), version))
    plan.result.update(path=path, restart=action == compare.RESTART, reconfigure=action == compare.RECONFIGURE)
    return plan


def _plan_telling(plan: Plan, path: str, action: str) -> str:
    """Return what the daemons need, for this run's change and for that of a run that was killed before it could say."""
    name = f"slurm-conf-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"
    needed = compare.NOTHING
    for each in (compare.RECONFIGURE, compare.RESTART):
        marker = Marker(f"{name}-{each}")
        if marker.is_set():
            plan.changes.append(f"an interrupted change of {path} needs a {each}")
        elif each == action:
            plan.steps.insert(0, Step(f"set {marker.path}", marker.set, marker.clear))
        else:
            continue
        plan.final.append(Step(f"clear {marker.path}", marker.clear))
        needed = each
    return needed


def plan_files(plan: Plan, declaration: Declaration, path: str, findings: Findings) -> Change:
    lines = includes.follow(declaration.lines, path, findings)
    complete = not text.values(lines, "include")
    checks.slurm_conf(lines, declaration.place, findings, complete)
    checks.gres_conf(declaration.gres or [], findings)

    steps, diffs = len(plan.steps), len(plan.diffs)
    other_files = False
    for name, wanted in (("gres.conf", declaration.gres), ("cgroup.conf", declaration.cgroup)):
        other_files |= _plan_beside(plan, os.path.join(os.path.dirname(path), name), wanted, findings)
    rewritten = files.plan_path(plan, path, _entry(declaration.text), "path", findings)
    for diff in plan.diffs[diffs:]:
        diff.update(before=text.without_secrets(diff["before"]), after=text.without_secrets(diff["after"]))

    writes = len(plan.steps) > steps
    if writes or findings.faults:
        version = programs.version()
        checks.cgroup_conf(declaration.cgroup or [], version, findings)
        _ask_slurm(lines, declaration.place, version if complete else None, findings)
    old = includes.load(path) if rewritten else lines
    return Change(old, lines, compare.changed_keys(old, lines), other_files, writes)


def _entry(content: str) -> files.Entry:
    return files.Entry(files.FILE, content.encode("utf-8", "surrogateescape"), 0o644, os.geteuid(), os.getegid())


def _plan_beside(plan: Plan, path: str, lines: Optional[List[Line]], findings: Findings) -> bool:
    if lines:
        return files.plan_path(plan, path, _entry(text.HEADER + text.join(lines)), "path", findings)
    return lines is not None and plan_removal(plan, path)


def plan_removal(plan: Plan, path: str) -> bool:
    """Remove the file if it is one that we wrote."""
    current = files.read(path)
    if current and current.content.startswith(text.HEADER.encode()):
        return files.plan_entry(plan, path, current, None, secret=True)
    return False


def _ask_slurm(lines: List[Line], place: str, version: Optional[keys.Version], findings: Findings) -> None:
    # Slurm's parser would run out of memory on some of the ranges that we have refused.
    complaints = programs.parser_complaints(text.join(lines)) if version and not findings.faults else None
    if version:
        checks.for_version(lines, version, findings)
        _check_plugins(lines, findings)
    elif not findings.faults:
        findings.missing(place, "Slurm is not installed here, so its own parser could not check the file")
    if complaints is None:
        checks.key_names(lines, findings)
    elif complaints:
        _report(complaints, lines, place, findings)


def _report(complaints: List[str], lines: List[Line], place: str, findings: Findings) -> None:
    """Slurm seldom gives a line's number, so each complaint goes to the line with which it shares most words."""
    hints = {name.lower(): hint for _line, name, hint in checks.unknown_keys(lines)}
    causes = [each for each in complaints if not each.startswith(("Parse error in file", "Unable to process"))]
    for cause in (causes or complaints)[:LISTED_FAULTS]:
        words = set(re.findall(r'[^\s"():,]+', cause.lower()))
        shared, line = max(((len(words & _words(line)), line) for line in lines), key=lambda pair: pair[0])
        hint = "".join(hints.get(word, "") for word in sorted(words))
        findings.fault(line.place if shared else place, f"Slurm says: {text.without_secrets(cause)}{hint}")


def _words(line: Line) -> Set[str]:
    return set(re.split(r'[\s=",]+', line.text.lower()))


def _check_plugins(lines: List[Line], findings: Findings) -> None:
    for line in (line for line in lines if line.key in keys.PLUGINS):
        family = keys.PLUGINS[line.key]
        installed = programs.plugins(family, text.setting(lines, "plugindir"))
        for name in (item.rpartition("/")[2] for item in line.value.split(",")):
            if installed and name not in installed and name != "none":
                there = ", ".join(sorted(installed))
                findings.fault(line.place, f"this Slurm has no {family}/{name}{suggestion(name, installed)}: {there}")
