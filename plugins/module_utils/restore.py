# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A host's restore point: what it held before a change to the cluster, kept until that change is proven."""

import base64
import contextlib
import hashlib
import json
import os
from functools import partial
from typing import Any, Dict, List, Mapping, NamedTuple, Optional

from . import files, records, runtime
from .change import Plan, Step
from .files import Entry

FORMAT = 1
POINT = "restore-point"


class Saved(NamedTuple):
    entry: Optional[Entry]
    modified_ns: int


def digest(entry: Optional[Entry]) -> str:
    if entry is None:
        return "absent"
    return f"{entry.kind} {entry.mode:o} {entry.uid}:{entry.gid} {hashlib.sha256(entry.content).hexdigest()[:32]}"


def digest_at(path: str) -> str:
    return digest(files.read(path))


def _path(name: str) -> str:
    return os.path.join(runtime.state_directory(), f"{name}.json")


class Point:
    """``run`` is the only run that may restore or drop it. ``notes`` are what the control node will need to prove the
    change, and ``version`` is the scheduler's.
    """

    def __init__(self, run: str, version: str, notes: Mapping[str, Any], name: str = POINT) -> None:
        self.run, self.version, self.notes, self._path = run, version, notes, _path(name)
        #: For each part that may have changed, in order, what its undo needs beside the files.
        self.memos: Dict[str, Dict[str, Any]] = {}
        #: For each path: its ``part``, what it held ``before``, and the digests of all that runs have put there.
        self.paths: Dict[str, Dict[str, Any]] = {}

    @classmethod
    def load(cls, name: str = POINT) -> Optional["Point"]:
        entry = files.read(_path(name))
        if entry is None:
            return None
        # Of one that is damaged, or from a later release, we know only that a proof is pending.
        with contextlib.suppress(ValueError, KeyError, TypeError):
            stored = json.loads(entry.content)
            if stored["format"] == FORMAT:
                point = cls(stored["run"], stored["version"], stored["notes"], name)
                point.memos, point.paths = stored["memos"], stored["paths"]
                return point
        return cls("unknown", "unknown", {}, name)

    def save(self) -> None:
        fields = {key: value for key, value in vars(self).items() if key != "_path"}
        records.save(self._path, {"format": FORMAT, **fields})

    def drop(self) -> None:
        files.put(self._path, None)

    def keep(self, part: str, memo: Mapping[str, Any], coming: Mapping[str, Optional[Entry]]) -> None:
        """Note what the paths hold, unless an earlier state is noted, and what they are about to get."""
        self.memos[part] = {**memo, **self.memos.get(part, {})}
        for path, entry in coming.items():
            if path not in self.paths:
                now = files.read(path)
                before = now and [now.kind, base64.b64encode(now.content).decode(), *now[2:]]
                modified = os.lstat(path).st_mtime_ns if now else 0
                self.paths[path] = {"part": part, "before": before, "modified_ns": modified, "known": [digest(now)]}
            self.paths[path]["known"].append(digest(entry))

    def strange(self, part: Optional[str] = None) -> List[str]:
        """The paths that hold something which no run has put there."""
        own = [(path, record) for path, record in self.paths.items() if part in (None, record["part"])]
        return [path for path, record in own if digest_at(path) not in record["known"]]

    def before(self, part: str) -> Dict[str, Saved]:
        saved = {}
        for path, record in self.paths.items():
            if record["part"] == part:
                row = record["before"]
                saved[path] = Saved(row and Entry(row[0], base64.b64decode(row[1]), *row[2:]), record["modified_ns"])
        return saved


def plan_files(plan: Plan, before: Mapping[str, Saved]) -> List[str]:
    """Plan to put the paths back, the last written first, and list those that change."""
    changing = [path for path, saved in before.items() if files.read(path) != saved.entry][::-1]
    for path in changing:
        plan.steps.append(Step(f"restore {path}", partial(_put_back, path, before[path])))
    return changing


def _put_back(path: str, saved: Saved) -> None:
    # A new directory that a daemon has begun to fill does no harm, and may hold what a job needs.
    if saved.entry or not (os.path.isdir(path) and os.listdir(path)):
        files.restore(path, *saved)
