# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the host has, and what it will have once the sets are applied."""

import hashlib
import json
import os
from typing import Dict, List, NamedTuple, Optional, Sequence

from ... import files, runtime, values
from ...errors import Finding, Findings, Refused
from . import declaration, patterns, retiring
from .declaration import ScriptSet

#: Set while the node has scripts that a canary has yet to pass.
UNTRIED = runtime.Marker("slurm-script-untried", lasting=True)


class Item(NamedTuple):
    """One path that a set declares or matches. ``after`` is None for a script that must go."""

    before: Optional[files.Entry]
    after: Optional[files.Entry]
    declared: ScriptSet
    secret: bool = False

    @property
    def is_leftover(self) -> bool:
        """A no-op from an earlier run."""
        return self.before is not None and retiring.is_retired(self.before)

    @property
    def changes_jobs(self) -> bool:
        """Whether a job would run something else than before. Deleting a no-op makes no difference to it."""
        return self.before != self.after and bool(self.after or not self.is_leftover)

    @property
    def has_new_text(self) -> bool:
        return self.after is not None and (self.before is None or self.before.content != self.after.content)


def _remover(path: str, entry: files.Entry, matching: List[ScriptSet]) -> Optional[ScriptSet]:
    """Of the sets that match an undeclared path, the one that takes it away, if any."""
    if entry.kind not in (files.FILE, files.LINK):
        return None
    for each in sorted(matching, key=lambda each: each.present):
        if not each.present:
            goes = not each.keeps(path)
        elif retiring.is_retired(entry):
            goes = each.is_pattern
        else:
            spared = any(
                other.keeps(path) or (other.only_sets_access and other.path != each.path) for other in matching
            )
            goes = each.removes and not spared
        if goes:
            return each
    return None


class Outcome:
    """Reads the host once. ``items`` has every path, and ``runs`` what each set will match."""

    def __init__(self, sets: Sequence[ScriptSet], findings: Findings) -> None:
        self.sets = sets
        self.untried = UNTRIED.is_set()
        self.patterns = [each.path for each in sets if each.is_pattern]
        self.items: Dict[str, Item] = {}
        self._findings = findings
        self._size = 0
        for each in sets:
            self._add_declared(each)
        for path, matching in self._undeclared().items():
            self._add_found(path, matching)
        self.runs = [self._matches(each) for each in sets]

    def _add_declared(self, declared: ScriptSet) -> None:
        access = self._access(declared) if declared.scripts else None
        for path, script in declared.by_path().items():
            if access and path not in self.items:
                wanted = access._replace(content=script.content)
                self.items[path] = Item(self._read(path), wanted, declared, script.secret)

    def _undeclared(self) -> Dict[str, List[ScriptSet]]:
        """The other paths of this host that the sets match, each with those sets."""
        found: Dict[str, List[ScriptSet]] = {}
        for each in self.sets:
            for path in patterns.expand(each.path):
                if path not in self.items:
                    found.setdefault(path, []).append(each)
            if len(found) > 2 * declaration.MAX_SCRIPTS:
                message = f"more than {2 * declaration.MAX_SCRIPTS} files of this host match {each.path}"
                raise Refused([Finding(f"{each.place}path", message)])
        return found

    def _add_found(self, path: str, matching: List[ScriptSet]) -> None:
        before = self._read(path)
        if before is None:
            return
        remover = _remover(path, before, matching)
        setter = next((each for each in matching if each.only_sets_access and not each.keeps(path)), None)
        if remover:
            self.items[path] = Item(before, None, remover)
        elif setter and before.kind == files.FILE:
            self.items[path] = Item(before, self._access(setter)._replace(content=before.content), setter)
        else:
            self.items[path] = Item(before, before, matching[0])

    def _access(self, declared: ScriptSet) -> files.Entry:
        uid = values.user_id(declared.owner, f"{declared.place}owner", self._findings)
        gid = values.group_id(declared.group, f"{declared.place}group", self._findings)
        return files.Entry(files.FILE, b"", declared.mode, uid, gid)

    def _read(self, path: str) -> Optional[files.Entry]:
        # The former scripts and the new ones may each fill the limit.
        self._size += os.path.getsize(path) if os.path.isfile(path) else 0
        if self._size > 2 * declaration.MAX_BYTES:
            message = f"with this file, the scripts on this host hold over {2 * declaration.MAX_BYTES // 2**20} MiB"
            raise Refused([Finding(path, message)])
        return files.read(path)

    def _matches(self, declared: ScriptSet) -> List[str]:
        candidates = self.items if declared.is_pattern else [declared.path] if declared.path in self.items else []
        staying = (path for path in candidates if declared.present and self.items[path].after)
        return patterns.run_order(path for path in staying if patterns.matches(declared.path, path))

    @property
    def changes_jobs(self) -> bool:
        return any(item.changes_jobs for item in self.items.values())

    @property
    def is_settled(self) -> bool:
        """Whether no script is to be written, deleted or tried."""
        return not self.untried and all(item.before == item.after for item in self.items.values())

    def run_order(self) -> List[str]:
        """Set after set. A script that two sets of one type match counts once."""
        runs = dict.fromkeys((each.type, path) for each, paths in zip(self.sets, self.runs) for path in paths)
        return [run[1] for run in runs]

    def content(self, path: str) -> bytes:
        """What Slurm will execute at a path that stays. Of a link's target, that is only the start."""
        entry = self.items[path].after
        if entry and entry.kind == files.LINK and os.path.isfile(path):
            with open(path, "rb") as handle:
                return handle.read(files.DIFF_BYTES)
        return entry.content if entry else b""

    def fingerprint(self) -> str:
        """Owners count by name, since their numbers differ from host to host."""
        rows = sorted(
            [each.type, path, hashlib.sha256(self.content(path)).hexdigest(), each.owner, each.group, each.mode]
            for each, paths in zip(self.sets, self.runs)
            for path in paths
        )
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:16]
