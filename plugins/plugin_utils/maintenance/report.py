# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Where a campaign stands, as the artifact ``maintenance_report`` and as a run's last lines."""

from typing import List

from ...module_utils.campaign import DONE, FAILED, LEFT_OUT, TO_DO, WAITING, WORKING
from ...module_utils.phases import Json
from ..cluster.summary import ROWS, Summary
from ..fleet import table

NODES = {DONE: "Done", TO_DO: "To do", WORKING: "Working", WAITING: "Waiting", LEFT_OUT: "Left out", FAILED: "Failed"}
TITLES = {"warnings": "Warnings", "upgraded": "Upgraded", "pending": "Pending", **NODES}
TITLES.update(refused="Refused", failures="Errors")


class Report(Summary):
    def __init__(self, campaign: str) -> None:
        super().__init__()
        self.rows = {kind: [] for kind in TITLES}
        self._campaign = campaign
        #: Whether the run only shows or aborts, and so does not fail for a node that has.
        self.is_passive = False

    @property
    def failed(self) -> bool:
        return bool(self.rows["refused"] or self.rows["failures"] or (self.rows[FAILED] and not self.is_passive))

    def outcome(self) -> str:
        if self.rows["refused"]:
            return "refused"
        if self.rows[FAILED] or self.rows["failures"]:
            return "stopped"
        return "unfinished" if any(self.rows[kind] for kind in (TO_DO, WORKING, WAITING, "pending")) else "finished"

    def headline(self) -> str:
        counts = ", ".join(f"{len(self.rows[kind]):,} {title.lower()}" for kind, title in NODES.items())
        advice = {
            "stopped": " Fix the cause, and run it with maintenance_action=retry.",
            "unfinished": " Run it again to go on.",
        }.get(self.outcome(), "")
        advice += (
            " Waiting nodes stay closed, unless maintenance_action=abort opens them." if self.rows[WAITING] else ""
        )
        if self.rows["refused"]:
            return "Refused. Nothing has changed."
        return f"Campaign {self._campaign} is {self.outcome()}: {counts}.{advice}"

    def report(self) -> Json:
        rows = {kind: table.rows(self.rows[kind], whole=kind in ("refused", "failures", FAILED)) for kind in TITLES}
        lines: List[str] = [*table.lines(rows, TITLES, ROWS, "maintenance_report"), self.headline()]
        return {"campaign": self._campaign, "outcome": self.outcome(), **rows, "lines": lines}
