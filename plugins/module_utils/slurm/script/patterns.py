# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Paths as slurmd reads them: it hands Prolog and Epilog to glob(3), and runs the matches backwards."""

import fnmatch
import glob
import os
import re
from typing import Iterable, List

# Other software keeps files here, so they are not ours to empty or to give an owner and mode.
SHARED = re.compile(
    r"/|/(etc|opt|srv|home|root|run|tmp|var|var/(lib|spool|tmp))"
    r"|(/usr|/usr/local|/opt/slurm)?(/s?bin|/lib(64|exec)?|/etc|/share)?"
    r"|.*/etc/slurm(-llnl)?"
)
RANGE = re.compile(r"(.)-(.)")
CLASSES = {"[:digit:]": "0-9", "[:lower:]": "a-z", "[:upper:]": "A-Z", "[:alpha:]": "A-Za-z", "[:alnum:]": "A-Za-z0-9"}


def is_pattern(path: str) -> bool:
    return bool(re.search(r"[*?]|\[[^/]+\]", path))


def _for_python(pattern: str) -> str:
    for name, members in CLASSES.items():
        pattern = pattern.replace(name, members)
    return pattern.replace("[^", "[!")


def complaint(path: str) -> str:
    """Say why a path cannot be taken, if it cannot."""
    if re.search(r"\{[^{}]*(,|\.\.)[^{}]*\}", path):
        return "Slurm does not expand braces; use *, ? or [...]"
    if "\\" in path or "[:" in _for_python(path):
        return f"backslashes, and character classes other than {', '.join(CLASSES)}, are not supported"
    ranges = [
        pair for members in re.findall(r"\[[!^]?(.[^]]*)\]", _for_python(path)) for pair in RANGE.findall(members)
    ]
    if any(low > high for low, high in ranges):
        return "a range in brackets runs backwards"
    if is_pattern(path) and os.path.basename(path).startswith("."):
        return "the pattern would match hidden files, among them backups and files still being written"
    return ""


def matches(pattern: str, path: str) -> bool:
    """Compare a path, or a name, with a pattern. No wildcard matches a slash or a leading dot."""
    wanted, given = _for_python(pattern).split("/"), path.split("/")
    return len(wanted) == len(given) and all(
        fnmatch.fnmatchcase(name, part) and (part.startswith(".") or not name.startswith("."))
        for part, name in zip(wanted, given)
    )


def expand(pattern: str) -> List[str]:
    """List what the pattern matches on this host, dangling links included."""
    return sorted(glob.glob(_for_python(pattern)))


def run_order(paths: Iterable[str]) -> List[str]:
    return sorted(paths, key=os.fsencode, reverse=True)


def is_shared(directory: str) -> bool:
    return bool(SHARED.fullmatch(directory))


def matches_anything(pattern: str) -> bool:
    """Say whether the last part is only wildcards, such as ``*`` or ``*.*``."""
    return not os.path.basename(pattern).strip("*?.")
