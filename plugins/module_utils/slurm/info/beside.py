# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The files of slurm.conf's directory that Slurm reads or runs, as variables."""

import glob
import os
import re
import stat
from typing import Any, Dict, List, Optional, Set, Tuple

from ... import files
from ...errors import Findings, some
from ...scripts import NOT_A_SCRIPT
from .. import auth, leftovers
from ..conf import includes, keys, table, text
from ..conf.beside import MAX_BYTES
from ..conf.plan import COPY
from ..conf.text import Line
from . import variables
from .found import Found

LISTED = 20
_PROGRAMS = {*keys.NODE_PROGRAMS, *keys.CONTROLLER_PROGRAMS}


def conf_texts(path: str) -> Dict[str, str]:
    """slurm.conf and each file that it includes, by their paths."""
    texts = {path: includes.read_text(path)}
    while True:
        given = {name: includes.Given(name, texts[name] or "\n") for name in texts}
        lines = includes.follow(text.parse(texts[path], path, Findings()), path, Findings(), given, on_disk=False)
        cluster = text.setting(lines, "clustername").lower()
        names = {includes.target(line, path, cluster) for line in lines if line.key == "include"} - texts.keys()
        more = {name: includes.read_text(name) for name in sorted(names) if os.path.isfile(name)}
        if not more:
            return texts
        texts.update(more)


def add_text(written: variables.Written, path: str, lines: List[Line], who: int) -> None:
    """Add each file that ``who`` of the table reads."""
    directory, taken = os.path.dirname(path), written.variables.setdefault("slurm_files", {})
    for name in sorted(_names(directory, lines, who) - taken.keys()):
        file, whole = table.find(name), _text(os.path.join(directory, name))
        if whole is None:
            written.notes.append(f"{directory}/{name} is not text, and stays where it is")
        elif not (file.form and variables.add_beside(written, file, whole)):
            taken[name] = whole


def _names(directory: str, lines: List[Line], who: int) -> Set[str]:
    paths = [os.path.join(directory, file.name) for file in table.BESIDE if file.reach >= who]
    for path in paths:  # It grows by what each file includes.
        named = re.findall(r"(?im)^\s*include\s+([^\s#]+)", includes.read_text(path))
        paths += sorted({each for name in named for each in glob.glob(os.path.join(directory, name))} - set(paths))
    paths = [path for path in paths if os.path.isfile(path) and not _is_packaged(path)]
    if who == table.CONTROLLER:
        pushed = [line.value for line in lines if line.key in keys.NODE_SCRIPTS and "/" not in line.value]
        programs = [line.value for line in lines if line.key in _PROGRAMS and line.value.startswith("/")]
        paths += [os.path.join(directory, name) for name in pushed + programs]
        paths += glob.glob(f"{glob.escape(directory)}/*.lua")
    inside = (os.path.normpath(path) for path in paths if os.path.isfile(path))
    return {path[len(directory) + 1 :] for path in inside if path.startswith(f"{directory}/")}


def _is_packaged(path: str) -> bool:
    """Debian brings a plugstack.conf. A package's gres.conf or cgroup.conf is in force like any other."""
    entry = files.read(path) if os.path.basename(path) == "plugstack.conf" else None
    return bool(entry and leftovers.is_the_packages(path, entry.content))


def _text(path: str) -> Optional[str]:
    whole = includes.read_text(path) if os.path.getsize(path) <= MAX_BYTES else "\0"
    return None if "\0" in whole else whole


def add_access(found: Found, directory: str) -> None:
    """Give each file its mode, unless that is the usual one. What not all may read, or has a password, is secret."""
    taken: Dict[str, Any] = found.variables.get("slurm_files", {})
    for name, whole in list(taken.items()):
        mode = stat.S_IMODE(os.stat(os.path.join(directory, name)).st_mode) & 0o777
        usual = 0o755 if whole.startswith("#!") and name not in table.BY_NAME else table.find(name).mode
        secret = not mode & 0o004 or text.without_secrets(whole) != whole
        more: Dict[str, Any] = {"mode": f"{mode:04o}"} if mode != usual or secret else {}
        taken[name] = {"content": whole, **more} if more or not whole.strip() else whole
        if secret:
            taken[name]["secret"] = True
            found.mark_secret(["slurm_files", name, "content"])


def note_the_rest(found: Found, path: str, lines: List[Line], included: Tuple[str, ...]) -> None:
    directory = os.path.dirname(path)
    outside = [name for name in included if not name.startswith(f"{directory}/")]
    found.notes += [f"the included {name} is outside {directory}, and stays yours to deliver" for name in outside]
    kinds = {*keys.NODE_SCRIPTS, *keys.CONTROLLER_SCRIPTS}
    known = {
        path,
        *included,
        *found.scripts,
        *(each for line in lines if line.key in kinds for each in glob.glob(line.value)),
    }
    names = [*found.variables.get("slurm_files", {}), *table.BY_NAME, *table.ELSEWHERE]
    known.update([*(os.path.join(directory, name) for name in names), auth.jwt_key_path(lines)])
    there = sorted(os.path.join(top, name) for top, _folders, names in os.walk(directory) for name in names)
    rest = [each for each in there if each not in known and not each.endswith((COPY, ".example", ".lua"))]
    rest = [each[len(directory) + 1 :] for each in rest if not NOT_A_SCRIPT.fullmatch(os.path.basename(each))]
    if rest:
        found.notes.append(f"Slurm's files do not name these in {directory}, so they stay: {some(rest, LISTED)}")
