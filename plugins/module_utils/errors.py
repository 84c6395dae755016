# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one exception family, and the collector that lets all faults be reported together."""

import difflib
import errno
import re
import tempfile
from typing import Iterable, List, Mapping, NamedTuple, Optional, Set

LISTED_FAULTS = 50
#: Of the things that do not read back after a change.
LISTED_PROBLEMS = 10


class HpcError(Exception):
    """A failure whose message is written for the admin."""


class Finding(NamedTuple):
    """Something wrong or odd, and its place in the user's data, such as ``nodes[2].CPUs``."""

    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class Refused(HpcError):
    """The input has faults. Nothing was changed."""

    def __init__(self, faults: List[Finding]) -> None:
        lines = [str(fault) for fault in faults[:LISTED_FAULTS]]
        if len(faults) > LISTED_FAULTS:
            lines.append(f"and {len(faults) - LISTED_FAULTS} more")
        if len(faults) > 1:
            lines.insert(0, f"{len(faults)} faults:")
        super().__init__("\n".join(lines))
        self.faults = faults


class Findings:
    """Collects faults and warnings while input is validated.

    ``names`` has the variable that gave an option, or any other place, so that a finding names what the user wrote.
    """

    def __init__(self, check_mode: bool = False, names: Optional[Mapping[str, str]] = None) -> None:
        self.check_mode = check_mode
        self.names = dict(names or {})
        self.faults: List[Finding] = []
        self.warnings: List[Finding] = []
        #: Those warnings of check mode that would be faults in a real run, unless an earlier task removes their cause.
        self.absent: List[Finding] = []
        #: In the survey of a cluster, the paths that the run will have made by then.
        self.coming: Set[str] = set()

    def name(self, place: str) -> str:
        option = re.split(r"[.[]", place)[0]
        return self.names.get(place) or self.names.get(option, option) + place[len(option) :]

    def fault(self, place: str, message: str) -> None:
        self.faults.append(Finding(self.name(place), message))

    def warn(self, place: str, message: str) -> None:
        self.warnings.append(Finding(self.name(place), message))

    def missing(self, place: str, message: str) -> None:
        """Report something absent that an earlier task may make: a fault, but only a warning in check mode."""
        (self.warn if self.check_mode else self.fault)(place, message)
        self.absent += self.warnings[-1:] if self.check_mode else []

    def refuse_if_faulty(self) -> None:
        if self.faults:
            raise Refused(list(dict.fromkeys(self.faults)))


def words(error: Exception) -> str:
    """An error's text. A write to an open file fails with no path, and all such files but temporary ones add theirs."""
    is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT) and not error.filename
    return f"{error}: {tempfile.tempdir!r}" if is_full and tempfile.tempdir else str(error)


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return `` (did you mean X?)`` for the choice nearest to a misspelt name, or nothing."""
    spellings = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(name[:100].lower(), spellings, n=1, cutoff=0.7)
    return f" (did you mean {spellings[nearest[0]]}?)" if nearest else ""


def some(things: Iterable[object], most: int = 5, separator: str = ", ") -> str:
    """The first few, as in ``a, b and 3 more`` or ``a; b; and 3 more``."""
    texts = [str(each) for each in things]
    more = f"{separator.strip(', ')} and {len(texts) - most} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + more
