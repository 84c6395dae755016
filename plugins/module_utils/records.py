# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The JSON files that a run leaves on a host for later runs."""

import json
import os
from typing import Any

from . import files


def load(path: str, default: Any = None) -> Any:
    """A marker that holds a record is empty at first. A damaged file raises ValueError."""
    entry = files.read(os.path.realpath(path))
    return json.loads(entry.content) if entry and entry.content else default


def save(path: str, data: Any) -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    files.put(path, files.Entry(files.FILE, json.dumps(data).encode(), 0o600, os.geteuid(), os.getegid()))
