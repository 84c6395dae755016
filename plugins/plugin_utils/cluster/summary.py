# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a run has found and done, as the artifact ``site_report`` and as its last lines."""

from typing import Dict, List, Sequence

from ...module_utils.phases import Json
from ..fleet import table
from ..fleet.messages import counted
from .survey import CHANGE, Host, Row, Survey

#: In the order of the output, with what matters most at the end.
TITLES = {
    "warnings": "Warnings",
    "installed": "Installed",
    "changes": "Changed, because",
    "restarts": "Restarted",
    "unreachable": "Unreachable",
    "out": "Nodes that take no jobs",
    "pending": "Pending",
    "refused": "Refused",
    "failures": "Failed",
    "proof": "Proof",
    "left": "Not as before the run",
}
PREVIEW_TITLES = {"changes": "Would change, because", "restarts": "Would restart"}
UNDONE_TITLES = {"changes": "Had changed, because", "proof": "Proof after the undo"}
FIRST_INSTALLATION = "a first installation, which is not undone"
AGAIN = "Fix the cause, and run the playbook again with the former settings or the new ones."
ROWS = 15


class Summary:
    def __init__(self) -> None:
        self.rows: Dict[str, List[Row]] = {kind: [] for kind in TITLES}
        #: The commands that put right what is left.
        self.remedies: List[str] = []
        self._hosts = 0
        self._preview = self._undone = False
        self._kept: Sequence[str] = ()

    def add(self, kind: str, host: str, *texts: str) -> None:
        self.rows[kind] += [(host, text) for text in texts]

    @property
    def failed(self) -> bool:
        return any(self.rows[kind] for kind in ("refused", "failures", "left"))

    def take_survey(self, survey: Survey) -> None:
        self._preview = survey.mode != CHANGE
        self._hosts = len({host.name for host in survey.everyone})
        for host in survey.everyone:
            self.add("unreachable", host.name, *filter(None, [host.lost]))
            # A step tells anew, and may have removed the cause.
            self.add("warnings", host.name, *([] if host.has_work and not self._preview else host.warnings))
            if self._preview and not self.failed:
                self.add("changes", host.name, *host.changes)
                self.add("restarts", host.name, *host.restarts)
                self.add("pending", host.name, *(["an earlier run's change was never proven"] if host.point else []))
            elif host.has_work:
                idle = [part for name, part in host.parts.items() if not part["changed"]]
                self.add("warnings", host.name, *(text for part in idle for text in part["warnings"]))
                self.add("warnings", host.name, *host.answer.get("warnings", []))

    def take_step(self, host: Host, on_failure: str = "failures") -> bool:
        """Say whether it went well."""
        self.add("changes", host.name, *host.changes)
        self.add("restarts", host.name, *host.restarts)
        self.add("warnings", host.name, *host.warnings)
        faults = [f"was lost during its step: {host.lost}"] if host.lost else host.faults
        self.add(on_failure, host.name, *faults)
        return not faults

    def begin_undo(self, kept: Sequence[str]) -> None:
        self._undone, self._kept = True, kept
        self.rows["proof"].clear()

    def take_the_rest(self, survey: Survey) -> None:
        """Only a node is expected to be away now and then."""
        self.rows["left"] += [(name, FIRST_INSTALLATION) for name in self._kept]
        if all(host.lost for host in survey.everyone):
            self.miss(survey.everyone)

    def miss(self, vital: Sequence[Host]) -> None:
        if not self.failed:
            self.rows["failures"] += [(host.name, "could not be reached, and so was not checked") for host in vital]

    def outcome(self) -> str:
        if self.rows["refused"]:
            return "refused"
        if self.failed:
            return "undone" if self._undone and not self.rows["left"] else "failed"
        return "preview" if self._preview else "changed" if self._changed() else "unchanged"

    def _changed(self) -> List[str]:
        return list({host for kind in ("changes", "installed") for host, _words in self.rows[kind]})

    def headline(self) -> str:
        share = f"{len(self._changed()):,} of {counted(self._hosts, 'host')}"
        untouched = "Nothing but packages has changed" if self.rows["installed"] else "Nothing has changed"
        remedy = f" Then: {'; '.join(self.remedies)}" if self.remedies else ""
        but = ", but for what is pending" if self.rows["pending"] else ""
        return {
            "refused": f"Refused. {untouched}.",
            "undone": f"The change failed and is undone. The cluster runs on its former settings{but}.",
            "failed": f"The run failed. {AGAIN}{remedy}",
            "preview": f"Preview: {share} would change.",
            "changed": f"Done: {share} changed.",
            "unchanged": f"Done: {share} changed.",
        }[self.outcome()]

    def report(self) -> Json:
        rows = {kind: table.rows(self.rows[kind], whole=kind in ("refused", "failures", "left")) for kind in TITLES}
        titles = {**TITLES, **(PREVIEW_TITLES if self._preview else UNDONE_TITLES if self._undone else {})}
        lines = [*table.lines(rows, titles, ROWS, "site_report"), self.headline()]
        return {"outcome": self.outcome(), "failed": self.failed, "hosts": self._hosts, **rows, "lines": lines}
