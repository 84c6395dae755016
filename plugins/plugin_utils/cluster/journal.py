# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A run's memory between its tasks, which Ansible runs in forks: private files in Ansible's own temporary directory.

No state of the procedure is kept. It is played again from the survey and the answers, and so cannot disagree with
them. The survey has a folder for each scheduler. No file holds a key or a diff, and Ansible removes all as it exits.
"""

import json
import shutil
from pathlib import Path
from typing import Any, Dict, Iterator, List, Mapping, Optional, Sequence, Tuple
from urllib.parse import quote, unquote

from ansible import constants

from ...module_utils.phases import Json
from ...module_utils.roles import ROLES
from ..maintenance import passes
from ..maintenance.report import Report
from . import procedure
from .backends import backend
from .summary import Summary
from .survey import Host, Survey
from .table import SCHEDULERS, Scheduler
from .work import NO_ANSWER, Batch, Question, Work

ASKING_NODES = 2


class Journal:
    def __init__(self, root: Optional[Path] = None) -> None:
        self.root = root or Path(constants.DEFAULT_LOCAL_TMP, "batchyard")  # type: ignore[attr-defined]

    def write(self, folder: str, name: str, content: Any) -> None:
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        (self.root / folder / quote(name, "")).write_text(json.dumps(content), encoding="ascii")

    def has(self, folder: str, name: str) -> bool:
        return (self.root / folder / quote(name, "")).exists()

    def read(self, folder: str, name: str) -> Any:
        return json.loads((self.root / folder / quote(name, "")).read_bytes()) if self.has(folder, name) else None

    def _all(self, folder: str) -> Dict[str, Any]:
        return {unquote(path.name): json.loads(path.read_bytes()) for path in sorted(self.root.glob(f"{folder}/*"))}

    def _clear(self, *folders: str) -> None:
        for folder in folders:
            shutil.rmtree(self.root / folder, ignore_errors=True)

    def survey(self) -> Survey:
        inventory = self.read("run", "inventory") or {}
        surveyed = (each for each in SCHEDULERS.values() if self.has(each.name, ""))
        clusters = [backend(each).cluster(self._all(each.name), inventory) for each in surveyed]
        return Survey(clusters, self._all("preview"))

    def askers(self, scheduler: Scheduler, groups: Mapping[str, Sequence[str]]) -> List[str]:
        """The controllers that are not known to be away, then a few nodes of the run."""
        if not self.has(scheduler.name, ""):
            return []
        named, others = (groups.get(ROLES[role].group, []) for role in (scheduler.controller, scheduler.node))
        controllers = [name for name in named if "lost" not in (self.read(scheduler.name, name) or {})]
        nodes: Dict[bool, List[str]] = {True: [], False: []}
        for name in (name for name in others if name not in controllers):
            facts = Host(name, self.read(scheduler.name, name) or {}).facts(scheduler.node)
            nodes[bool(facts.get("running"))] += [name] if facts else []
            if len(nodes[True]) == ASKING_NODES:
                break
        return [*controllers, *[*nodes[True], *nodes[False]][: 1 if controllers else ASKING_NODES]]

    def replay(self) -> Tuple[Optional[Work], Summary]:
        """The work that is due, if any, and the summary so far."""
        settings = self.read("run", "settings") or {"run": "", "trial": {}}
        summary: Summary
        if "campaign" in settings:
            summary = Report(settings["campaign"])
            steps = passes.run(settings, summary)
        else:
            summary = Summary()
            steps = procedure.run(self.survey(), settings, summary)
        try:
            due = next(steps)
            for answer in self._all("log").values():
                due = steps.send(answer)
        except StopIteration:
            return None, summary
        return due, summary

    def log(self, answer: Json) -> None:
        self.write("log", f"{len(list(self.root.glob('log/*'))):06}", answer)

    def due(self) -> Optional[Json]:
        """The ``stage`` and ``waves`` of the batch that is due, whose orders are then written. None for a question."""
        if not self.has("due", "batch"):
            work = self.replay()[0]
            if isinstance(work, Question):
                return None
            work = work or Batch("", {}, [])
            for name, order in work.orders.items():
                self.write("orders", name, order)
            self.write("due", "batch", {"stage": work.stage, "waves": work.waves})
        return dict(self.read("due", "batch"))

    def close_batch(self) -> None:
        """A host with an order and no answer has not done its step."""
        answers = self._all("answers")
        self.log({name: answers.get(name, NO_ANSWER) for name in self._all("orders")})
        self._clear("due", "orders", "answers")

    def questions(self) -> Iterator[Question]:
        """Each must be answered with ``log`` before the next."""
        while self.due() is None:
            work = self.replay()[0]
            if isinstance(work, Question):
                yield work

    def finish(self) -> Summary:
        """Count all that is still due as not done, and forget the run."""
        work, summary = self.replay()
        while work:
            self.log(dict.fromkeys(work.orders, NO_ANSWER) if isinstance(work, Batch) else NO_ANSWER)
            work, summary = self.replay()
        self.forget()
        return summary

    def forget(self) -> None:
        self._clear("")
