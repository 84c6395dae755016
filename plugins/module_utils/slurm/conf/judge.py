# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The checks of a declaration that depend on the installed Slurm."""

import re
from typing import List, Optional, Set

from ...errors import LISTED_FAULTS, Findings
from .. import installed
from . import checks, keys, text
from .declaration import Declaration
from .text import Line


def judge(declaration: Declaration, lines: List[Line], version: Optional[keys.Version], findings: Findings) -> None:
    """``lines`` have the included files in place, as far as those are here. With no version, no host is needed."""
    declaration.check_beside(version, findings)
    # Slurm's parser would wait for a missing Include, and run out of memory on some ranges that we have refused.
    askable = version and not findings.faults and not text.values(lines, "include")
    beside = {name: each.text for name, each in declaration.beside.items() if each.text and "/" not in name}
    complaints = installed.parser_complaints(text.join(lines), declaration.path, beside) if askable else None
    if version:
        checks.for_version(lines, version, findings)
    if complaints is None:
        checks.key_names(lines, findings)
    elif complaints:
        _report(complaints, lines, declaration.place, findings)


def _report(complaints: List[str], lines: List[Line], place: str, findings: Findings) -> None:
    """Slurm seldom gives a line's number, so each complaint goes to the line with which it shares most words."""
    hints = {name.lower(): hint for _line, name, hint in checks.unknown_keys(lines)}
    causes = [each for each in complaints if not each.startswith(("Parse error in file", "Unable to process"))]
    for cause in (causes or complaints)[:LISTED_FAULTS]:
        words = set(re.findall(r'[^\s"():,]+', cause.lower()))
        shared, line = max(((len(words & _words(line)), line) for line in lines), key=lambda pair: pair[0])
        hint = "".join(hints.get(word, "") for word in sorted(words))
        # The run may be about to make that user.
        report = findings.missing if cause.startswith("Invalid user for") else findings.fault
        report(line.place if shared else place, f"Slurm says: {text.without_secrets(cause)}{hint}")


def _words(line: Line) -> Set[str]:
    return set(re.split(r'[\s=",]+', line.text.lower()))
