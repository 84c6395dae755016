# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A daemon's log, which is a file for each day, and the only place where it tells of a faulty setting."""

import os
import re
from typing import List, Tuple

#: The newest file's name, and its size.
Mark = Tuple[str, int]
MOST_BYTES = 8 << 20


def _days(directory: str) -> List[str]:
    try:
        return sorted(name for name in os.listdir(directory) if re.match(r"[0-9]{8}", name))
    except OSError:
        return []


def mark(directory: str) -> Mark:
    days = _days(directory)
    return (days[-1], os.path.getsize(os.path.join(directory, days[-1]))) if days else ("", 0)


def since(directory: str, start: Mark) -> List[str]:
    """The lines, less their time, event class and daemon."""
    lines: List[str] = []
    for day in (day for day in _days(directory) if day >= start[0]):
        with open(os.path.join(directory, day), "rb") as handle:
            handle.seek(start[1] if day == start[0] else 0)
            lines += handle.read(MOST_BYTES).decode("utf-8", "replace").splitlines()
    return [line.split(";", 3)[-1] for line in lines]
