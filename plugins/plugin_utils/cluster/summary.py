# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a run has found and done, as the artifact ``site_report`` and as its last lines."""

from typing import Dict, List, Sequence

from ...module_utils.phases import Json
from ...module_utils.slurm.cluster import trial
from ..fleet import table
from ..fleet.messages import counted, fold
from . import decide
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
        self._state: Json = {}
        self._hosts = 0
        self._preview = self._undone = False
        self._kept: Sequence[str] = ()

    def add(self, kind: str, host: str, *texts: str) -> None:
        self.rows[kind] += [(host, text) for text in texts]

    @property
    def failed(self) -> bool:
        return any(self.rows[kind] for kind in ("refused", "failures", "left"))

    def take_survey(self, survey: Survey) -> None:
        self._state, self._preview = survey.state, survey.mode != CHANGE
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
        if host.parts.get("slurmd_scripts", {}).get("result", {}).get("canary") == "passed":
            self.add("proof", host.name, "a job ran under the new scripts before any other node got them")
        faults = [f"was lost during its step: {host.lost}"] if host.lost else host.faults
        self.add(on_failure, host.name, *faults)
        return not faults

    def take_proof(self, answer: Json, on_failure: str, with_trial: bool) -> None:
        if "problems" not in answer:
            self.add(on_failure, "", f"Slurm could not be asked: {answer.get('lost') or answer.get('error')}")
            return
        if self._state.get("default") and answer["state"] and not answer["state"]["default"]:
            self.add("warnings", "", "no partition is the default any more, so every job must name one")
        self._state = answer["state"] or {}
        self.rows[on_failure] += [(node, words) for node, words in answer["problems"]]
        for each in answer["tried"]:
            outcome, blamed = trial.Outcome(*each), each in answer["blamed"]
            self.add(on_failure if blamed else "proof", outcome.node, _of_trial(outcome, blamed))
        if not (answer["tried"] or answer["problems"]):
            why = "no node takes jobs in a partition that is up" if with_trial else "slurm_trial is false"
            self.add("proof", "", f"no node has left service. No trial job ran, as {why}")

    def begin_undo(self, kept: Sequence[str]) -> None:
        self._undone, self._kept = True, kept
        self.rows["proof"].clear()

    def take_the_rest(self, survey: Survey) -> None:
        """What the run could not see to. Only a node is expected to be away now and then."""
        self.rows["out"] += self._state.get("out", {}).items()
        self.rows["left"] += [(name, FIRST_INSTALLATION) for name in self._kept]
        lost = [host for host in survey.everyone if host.lost]
        vital = [
            host
            for host in lost
            if "pbsserver" in host.answer["roles"]
            or (host.is_controller and not survey.controllers)
            or len(lost) == len(survey.everyone)
        ]
        if not self.failed:
            self.rows["failures"] += [(host.name, "could not be reached, and so was not checked") for host in vital]
        if not self.failed and self._state.get("invalid") and not self._state["takers"]:
            self.add("failures", "", "no node takes jobs, and Slurm rejects some as inval")
        if not self.failed and survey.controllers and decide.changes_files(survey):
            outside = [name for name in survey.inventory.get("slurmd", []) if name not in survey.hosts]
            self.rows["pending"] += [(name, "is outside this run, and still needs one") for name in outside]

    def outcome(self) -> str:
        if self.rows["refused"]:
            return "refused"
        if self.failed:
            return "undone" if self._undone and not self.rows["left"] else "failed"
        return "preview" if self._preview else "changed" if self._changed() else "unchanged"

    def _changed(self) -> List[str]:
        return list({host for kind in ("changes", "installed") for host, _ in self.rows[kind]})

    def headline(self) -> str:
        share = f"{len(self._changed()):,} of {counted(self._hosts, 'host')}"
        untouched = "Nothing but packages has changed" if self.rows["installed"] else "Nothing has changed"
        drained = [node for node, words in self.rows["left"] if words.startswith(("is drain", "is down"))]
        resume = f" Then: scontrol update nodename={fold(drained)} state=resume" if drained else ""
        return {
            "refused": f"Refused. {untouched}.",
            "undone": "The change failed and is undone. The cluster runs on its former settings.",
            "failed": f"The run failed. {AGAIN}{resume}",
            "preview": f"Preview: {share} would change.",
            "changed": f"Done: {share} changed.",
            "unchanged": f"Done: {share} changed.",
        }[self.outcome()]

    def report(self) -> Json:
        rows = {kind: table.rows(self.rows[kind], whole=kind in ("refused", "failures", "left")) for kind in TITLES}
        titles = {**TITLES, **(PREVIEW_TITLES if self._preview else UNDONE_TITLES if self._undone else {})}
        lines = [*table.lines(rows, titles, ROWS, "site_report"), self.headline()]
        return {"outcome": self.outcome(), "failed": self.failed, "hosts": self._hosts, **rows, "lines": lines}


def _of_trial(outcome: trial.Outcome, blamed: bool) -> str:
    job = f"{outcome.user or 'a user'}'s trial job"
    if outcome.result == trial.RAN:
        return f"{job} ran, through sbatch and srun"
    if outcome.result == trial.WAITED:
        return f"{job} was accepted, but no job ran, as no node of this kind has room"
    said = f"{job} {'failed' if outcome.result == trial.FAILED else 'was turned away'}: {outcome.words}"
    if blamed and outcome.result == trial.TURNED_AWAY:
        return f"{said}\nIf that is meant, give the trial what the new rules ask for, in slurm_trial_options"
    return said if blamed else f"none, as {said}. The change is not the cause; see slurm_trial_options"
