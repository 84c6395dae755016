# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A host's prologs and epilogs, as the roles' variables and the files that those name."""

import glob
import grp
import os
import pwd
import re
from collections import Counter
from typing import Any, Dict, List, Optional

from ... import files, scripts
from ..conf import includes
from ..conf.text import Line, values
from ..script import patterns
from .found import Found

NODE_KINDS = ("prolog", "epilog", "task_prolog", "task_epilog")
CONTROLLER_KINDS = ("prolog_slurmctld", "epilog_slurmctld")
USUAL = {"mode": "0755", "owner": "root", "group": "root"}


def add_node(found: Found, lines: List[Line], directory: str) -> None:
    """The role's own variables serve one path with the usual access. Any other is an entry of its own."""
    config = {key.lower() for key in found.variables.get("slurm_config", {})}
    for kind in NODE_KINDS:
        paths, entries = _paths(kind, lines), _entries(found, kind, lines)
        if len(paths) == len(entries) == 1 and entries[0].keys() == {"type", "path", "src"}:
            found.variables.update({} if kind.replace("_", "") in config else {f"slurmd_{kind}": paths[0]})
            found.variables[f"slurmd_{kind}_source"] = entries[0]["src"]
        elif paths:
            found.variables[f"slurmd_manage_{kind}"] = False
            found.variables.setdefault("slurmd_extra_scripts", []).extend(entries)
    _add_wrapped(found, lines, directory)


def _add_wrapped(found: Found, lines: List[Line], directory: str) -> None:
    """A prolog often only runs the scripts of a folder. What it names in slurm.conf's ``directory`` comes along."""
    waiting = [(kind, each) for kind in NODE_KINDS for path in _paths(kind, lines) for each in sorted(glob.glob(path))]
    for kind, script in waiting:  # It grows by what each script names.
        named = re.findall(rf"{re.escape(directory)}/[\w./-]*\w", includes.read_text(script))
        for path in dict.fromkeys(map(os.path.normpath, named)):
            is_folder = os.path.isdir(path)
            inside = sorted(glob.glob(f"{path}/*")) if is_folder else [path]
            if path.startswith(f"{directory}/") and inside and all(_runs(each, found) for each in inside):
                name = f"files/wrapped{path[len(directory) :]}"
                entry = {"type": "epilog" if "epilog" in kind else "prolog", "path": path + "/*" * is_folder}
                found.variables.setdefault("slurmd_extra_scripts", []).append(entry)
                entry.update(_entry(found, entry["path"], name, True) or {})
                waiting += [(kind, each) for each in inside]


def _runs(path: str, found: Found) -> bool:
    entry = None if path in found.scripts else files.read(path)
    return bool(entry and entry.mode & 0o100 and _is_script(path, entry, True))


def add_controller(found: Found, lines: List[Line]) -> None:
    found.variables["slurmctld_scripts"] = [each for kind in CONTROLLER_KINDS for each in _entries(found, kind, lines)]


def _paths(kind: str, lines: List[Line]) -> List[str]:
    return [path for path in values(lines, kind.replace("_", "")) if path.startswith("/")]


def _entries(found: Found, kind: str, lines: List[Line]) -> List[Dict[str, Any]]:
    made = []
    for index, path in enumerate(_paths(kind, lines)):
        name = f"files/{kind}{index + 1 if index else ''}{'.d' if patterns.is_pattern(path) else ''}"
        entry = _entry(found, path, name, kind in NODE_KINDS[:2])
        made += [{"type": kind, "path": path, **entry}] if entry else []
    return made


def _entry(found: Found, path: str, name: str, takes_pattern: bool) -> Optional[Dict[str, Any]]:
    """Links, programs and scripts with another owner or mode than most are left as they are."""
    is_pattern, matches = patterns.is_pattern(path), {each: files.read(each) for each in sorted(glob.glob(path))}
    usable = {each: entry for each, entry in matches.items() if entry and _is_script(each, entry, is_pattern)}
    if patterns.is_pattern(os.path.dirname(path)) or (is_pattern and not takes_pattern):
        usable = {}
    commonest = [access for access, _count in Counter(entry[2:] for entry in usable.values()).most_common(1)]
    taken = {each: entry for each, entry in usable.items() if entry[2:] in commonest}
    found.scripts.update(matches)
    left = [each for each in matches if each not in taken]
    found.notes += [f"{each} is no plain script like the others, and stays where it is" for each in left]
    found.notes += [] if matches else [f"nothing matches the script path {path}"]
    if not taken:
        return None
    mode, uid, gid = commonest[0]
    for each, entry in taken.items():
        found.add_file(
            f"{name}/{os.path.basename(each)}" if is_pattern else name, entry.content, not files.is_public(each)
        )
    access = {"mode": f"{mode & 0o777:04o}", "owner": _name(pwd.getpwuid, uid), "group": _name(grp.getgrgid, gid)}
    keep = {"keep": [glob.escape(os.path.basename(each)) for each in left]} if left else {}
    return {"src": name, **{key: value for key, value in access.items() if value != USUAL[key]}, **keep}


def _is_script(path: str, entry: files.Entry, is_pattern: bool) -> bool:
    passed_over = is_pattern and scripts.NOT_A_SCRIPT.fullmatch(os.path.basename(path))
    return entry.kind == files.FILE and entry.content.startswith(b"#!") and not passed_over


def _name(look_up: Any, number: int) -> str:
    try:
        return str(look_up(number)[0])
    except KeyError:
        return str(number)
