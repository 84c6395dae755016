# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The files that ``adopt`` writes, and what it says of them."""

import base64
from pathlib import Path
from typing import Any, Dict, List, Mapping, Sequence, Tuple

from ..fleet import table as rows
from ..fleet.messages import counted, fold
from .merging import Defaults, Merged
from .reading import Reading
from .table import Source
from .yaml_text import Writer, comment

TITLES = {
    "unread": "Not read, and so given the variables of all",
    "differences": "Hosts differ, and so have host_vars",
    "notes": "Left out, or to check by hand",
    "refused": "Refused",
}
MOST_ROWS = 200
NOT_IN_RUN = {"error": "is outside this run"}
#: Of a group's or a host's files, Ansible reads only the first that is there.
SUFFIXES = ("", ".yml", ".yaml", ".json")


class Outcome:
    def __init__(self, directory: Path, defaults: Defaults) -> None:
        self._directory, self._defaults = directory, defaults
        self.said: Dict[str, List[Tuple[str, str]]] = {kind: [] for kind in TITLES}
        self._sections: Dict[str, List[str]] = {}
        self._files: Dict[Path, bytes] = {}

    def add(self, source: Source, answers: Mapping[str, Mapping[str, Any]], leading: Sequence[str]) -> None:
        """``answers`` are those of all the source's hosts, and ``leading`` the hosts of its first role."""
        unread = {host: each.get("lost") or each["error"] for host, each in answers.items() if "roles" not in each}
        self.said["unread"] += [(host, f"{source.title}: {why}") for host, why in unread.items()]
        readings = [Reading.load(each) for host, each in answers.items() if host not in unread]
        if not readings or (leading and unread.keys() >= set(leading)):
            self.said["refused"].append(("", f"{source.title} could not be read on {fold(leading or answers)}"))
            return
        source.align(readings)
        merged = Merged(readings, self._defaults)
        self.said["notes"] += [(each.host, note) for each in readings for note in each.notes]
        self.said["differences"] += [("", sentence) for sentence in merged.differences]
        heading = f"# {source.title}, as read from {fold(each.host for each in readings)}."
        heading = comment(heading + (f" Not read: {fold(unread)}." if unread else ""))
        self._add_text("group_vars/all", heading, Writer(merged.comments, merged.sealed).text(merged.shared))
        for each in (each for each in readings if each.host in merged.own):
            text = Writer({**each.comments, "end": {}}, merged.sealed).text(merged.own[each.host])
            self._add_text(
                f"host_vars/{each.host}", f"# Where this host's {source.title} differs from the others'.", text
            )
        self._files.update((self._directory / name, base64.b64decode(text)) for name, text in merged.files.items())

    def _add_text(self, owner: str, heading: str, text: str) -> None:
        self._sections.setdefault(owner, []).append(f"{heading}\n{text}")

    def files(self) -> Dict[Path, bytes]:
        """Those that are not there yet. If any is there with other content, that is refused, and there are none."""
        wanted = dict(self._files)
        for owner, sections in self._sections.items():
            taken = [path for path in (self._directory / f"{owner}{suffix}" for suffix in SUFFIXES) if path.exists()]
            path = [*taken, self._directory / f"{owner}.yml"][0]
            wanted[path / "adopted.yml" if path.is_dir() else path] = ("---\n" + "\n".join(sections)).encode()
        there = [path for path in wanted if path.exists() or path.is_symlink()]
        for path in (path for path in there if not (path.is_file() and path.read_bytes() == wanted[path])):
            is_own = path.parent.name in ("group_vars", "host_vars")
            cure = f"Move it into {path.with_suffix('')}/" if is_own else "Remove it"
            self.said["refused"].append(("", f"{path} is there already. {cure}, or give another adopt_dir"))
        return {} if self.said["refused"] else {path: wanted[path] for path in sorted(wanted) if path not in there}

    def report(self, written: Sequence[Path], check_mode: bool) -> Dict[str, Any]:
        made: Dict[str, Any] = {kind: rows.rows(said, whole=True) for kind, said in self.said.items()}
        names = [str(path.relative_to(self._directory)) for path in written]
        last = f"{'Would write' if check_mode else 'Wrote'} {counted(len(names), 'file')} in {self._directory}."
        listed = ["Files:", *(f"  {name}" for name in names[:MOST_ROWS])] if names else []
        lines = [*listed, *rows.lines(made, TITLES, MOST_ROWS, "adopt_report")]
        lines.append("Nothing is written." if made["refused"] else f"{last} No host has changed.")
        return {**made, "files": names, "lines": lines}
