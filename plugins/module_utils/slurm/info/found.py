# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What slurm_info has found on a host."""

import base64
from typing import Any, Dict, List, Sequence, Set

from .variables import Written


class Found:
    def __init__(self, written: Written, with_secrets: bool) -> None:
        self.variables, self.comments, self.notes = written.variables, written.comments, written.notes
        #: The paths of the scripts that were looked at.
        self.scripts: Set[str] = set()
        self._with_secrets = with_secrets
        self._files: Dict[str, Dict[str, Any]] = {}
        self._secrets: List[List[str]] = []

    def add_file(self, name: str, content: bytes, secret: bool) -> None:
        """``name`` is how the variables refer to it."""
        shown = base64.b64encode(content).decode() if self._with_secrets or not secret else None
        self._files[name] = {"content": shown, "secret": secret}

    def mark_secret(self, place: Sequence[str]) -> None:
        """``place`` is the keys that lead to a value."""
        self._secrets.append(list(place))
        if not self._with_secrets:
            holder = self.variables
            for key in place[:-1]:
                holder = holder[key]
            del holder[place[-1]]

    def result(self) -> Dict[str, Any]:
        config = {name: value for name, value in self.variables.items() if value not in ({}, [])}
        return {
            "config": config,
            "comments": self.comments,
            "files": self._files,
            "secrets": self._secrets,
            "notes": self.notes,
        }
