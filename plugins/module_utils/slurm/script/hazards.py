# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Refusing an outcome that would drain the node, fail a task or destroy what is not ours."""

import os
from typing import Dict, List, Optional, Tuple

from ... import files, scripts
from ...errors import Findings
from . import declaration, patterns
from .declaration import ScriptSet
from .outcome import Item, Outcome


def check(outcome: Outcome, findings: Findings) -> None:
    batches: Dict[Tuple[str, bool], Dict[str, bytes]] = {}
    for declared, paths in zip(outcome.sets, outcome.runs):
        _check_set(declared, paths, findings)
        # Only task scripts get a PATH, the job's.
        search_path = scripts.USUAL_PATH if declared.type in declaration.TASK_TYPES else scripts.NO_PATH
        for path in paths:
            item = outcome.items[path]
            complaint = _complaint(path, item, declared)
            if complaint:
                findings.fault(path, complaint)
            else:
                syntax = item.declared.check_syntax and item.has_new_text
                batches.setdefault((search_path, syntax), {})[path] = outcome.content(path)
    for (search_path, syntax), contents in batches.items():
        scripts.check(contents, findings, search_path, syntax)
    for path, item in outcome.items.items():
        if item.after is None and _is_data(item.before) and is_shared(os.path.dirname(path)):
            findings.fault(path, f"{item.declared.path} would remove this from a shared directory, and it is no script")


def _is_data(entry: Optional[files.Entry]) -> bool:
    return entry is not None and entry.kind == files.FILE and not (entry.mode & 0o111 or entry.content[:2] == b"#!")


def is_shared(directory: str) -> bool:
    """Whether a directory of this host, or the one that it links to, holds other software's files."""
    real = os.path.realpath(directory)
    return patterns.is_shared(directory) or patterns.is_shared(real) or os.path.exists(f"{real}/slurm.conf")


def _check_set(declared: ScriptSet, paths: List[str], findings: Findings) -> None:
    place = f"{declared.place}path"
    empties_directory = declared.removes and patterns.matches_anything(declared.path)
    if empties_directory and any(map(is_shared, patterns.expand(declared.directory))):
        findings.fault(place, declaration.shared_directory_fault(declared))
    if declared.present and not paths:
        if declared.scripts is None:
            harm = "drain the node" if declared.type in declaration.PATTERN_TYPES else "fail to run it"
            findings.missing(place, f"nothing matches {declared.path} and no source is given; Slurm would {harm}")
        else:
            findings.fault(*declaration.empty_source(declared))
    for directory in {os.path.dirname(path) for path in paths}:
        _check_directory(directory, declared, findings)


def _check_directory(directory: str, declared: ScriptSet, findings: Findings) -> None:
    place = f"{declared.place}path"
    while not os.path.exists(directory):
        directory = os.path.dirname(directory)
    if os.statvfs(directory).f_flag & os.ST_NOEXEC:
        findings.fault(place, f"{directory} is mounted noexec, so Slurm cannot run {declared.path}")
    directory = os.path.realpath(directory)
    while declared.type in declaration.TASK_TYPES and directory != "/":
        info = os.stat(directory)
        if not info.st_mode & 0o001:
            report = findings.warn if info.st_mode & 0o010 and info.st_gid != 0 else findings.fault
            report(place, f"{declared.path} runs as the job's user, and not every user may enter {directory}")
        directory = os.path.dirname(directory)


def _complaint(path: str, item: Item, declared: ScriptSet) -> str:
    if item.before and item.before.kind not in (files.FILE, files.LINK):
        if declared.is_pattern:
            return f"{declared.path} matches this {item.before.kind}, which Slurm cannot run; move it away"
        return f"this is a {item.before.kind}, which Slurm cannot run; for the scripts in a directory, end path in /*"
    mode = item.after.mode if item.after else 0
    if item.after and item.after.kind == files.LINK:
        if not os.path.isfile(path):
            what = "does not lead to a file" if os.path.exists(path) else "is dangling"
            return f"this link {what}, so Slurm cannot run it"
        mode = os.stat(path).st_mode & 0o777
        if declared.type in declaration.TASK_TYPES and mode & 0o005 != 0o005:
            return f"it runs as the job's user, and the link's target has mode {mode:04o}"
    if not mode & 0o111:
        return f"mode {mode:04o} is not executable; this file is not declared here, so fix or remove it"
    return ""
