# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The files of a configless host: those that slurmd or sackd fetches, and those that no controller hands out."""

import os
from functools import partial
from typing import Dict, List, Optional, Set, Tuple

from ..change import Plan, Step
from ..errors import Findings
from ..runtime import wait_until
from ..systemd.restart import NOTHING, RELOAD, RESTART
from . import daemon, installed, live
from .conf import alike, compare, includes, keys, table, text
from .conf.declaration import Declaration
from .conf.judge import judge
from .conf.plan import plan_beside
from .conf.text import Line

#: slurmd links this to the files that it fetched, and sackd keeps them there.
FETCHED = "/run/slurm/conf/slurm.conf"
DELIVERY_SECONDS = 3


def _beside(name: str) -> str:
    return os.path.join(os.path.dirname(FETCHED), name)


class Fetcher:
    """``who`` is the table's NODE or CLIENT."""

    def __init__(self, plan: Plan, site: Declaration, who: int, findings: Findings) -> None:
        self._plan, self._site, self._findings = plan, site, findings
        self._daemon = "slurmd" if who == table.NODE else "sackd"
        self.version = installed.version()
        read = [each for each in site.beside.values() if each.file.reach >= who]
        self._served = [each for each in read if each.file.is_served(self.version)]
        self._own = [each for each in read if not each.file.is_served(self.version)]

    def plan(self, running: bool) -> Tuple[List[Line], Declaration, str]:
        """Return the lines in force, the declaration as far as it will have arrived, and what the daemon needs.

        The controller pushes each change, but cannot tell a daemon to restart, nor reach one that has old ports.
        """
        site, findings, old = self._site, self._findings, self.lines()
        self._check_includes()
        changed = compare.changed_keys(old, site.lines)
        if changed or findings.faults:
            judge(site, site.lines, self.version, findings)
        else:
            site.check_beside(self.version, findings)
        written = plan_beside(self._plan, site, self._own, findings)
        findings.refuse_if_faulty()
        cut_off = running and old and changed & keys.REJOIN.keys()
        action = RESTART if cut_off else self._catch_up() if running and old else NOTHING
        # A restart for settings that have not arrived would be of no use, and would leave none due when they do.
        there = self._as_arrived() if action is None else site
        return old, there, RELOAD if written and action != RESTART else action or NOTHING

    def lines(self, planned: bool = False) -> List[Line]:
        """The fetched slurm.conf, with the included files that the site declares. Ours may be taken as ``planned``."""
        paths = [path for name in self._site.beside for path in (_beside(name), self._site.path_of(name))]
        given: Dict[str, includes.Given] = {path: includes.Given(path, includes.read_text(path)) for path in paths}
        lines = text.parse(includes.read_text(FETCHED), FETCHED, Findings())
        return includes.follow(lines, FETCHED, Findings(), {**given, **(self._site.given if planned else {})}, False)

    def _check_includes(self) -> None:
        site, findings = self._site, self._findings
        for line in includes.not_handed_out(site.lines):
            if "%" not in line.value and not os.path.isfile(_beside(line.value)):
                findings.missing(
                    line.place, f"{line.value} is not on this node, and the controller sends only a bare name"
                )
        unsent: Set[str] = {each.file.name for each in self._own}
        for line in (line for line in site.written if line.key == "include" and line.value in unsent):
            findings.fault(line.place, f"this Slurm would not hand that out; include {site.path_of(line.value)}")

    def _as_arrived(self) -> Declaration:
        found = {name: includes.read_text(_beside(name)) for name in self._outdated()}
        beside = {name: each._replace(text=found.get(name, each.text)) for name, each in self._site.beside.items()}
        return self._site._replace(lines=self.lines(planned=True), beside=beside)

    def _outdated(self) -> List[str]:
        """The names of the fetched files that are not as declared. Of other included files, the controller tells."""
        names = ["slurm.conf"] if compare.changed_keys(self.lines(planned=True), self._site.lines) else []
        for file, wanted, lines, _place in self._served:
            found = includes.read_text(_beside(file.name))
            by_hand = file.form and not (wanted or found.startswith(text.HEADER))
            names += [] if by_hand or alike.says_the_same(found, wanted, lines) else [file.name]
        if names or not text.setting(self._site.lines, "include"):
            return names
        lines = includes.load(FETCHED)
        all_sent = all(os.path.dirname(includes.source(line)) == os.path.dirname(FETCHED) for line in lines)
        return ["included file"] if all_sent and live.has_other_text(live.settings(FETCHED, lines)) else []

    def _phrase(self, names: List[str]) -> str:
        return f"{self._daemon}'s fetched {' and '.join(names)} is not as declared"

    def _catch_up(self) -> Optional[str]:
        """What gets the daemon the declared files, or None if the controller lacks them. It fetches as it starts."""
        plan, check_mode = self._plan, self._findings.check_mode
        arrived = wait_until(lambda: not self._outdated(), 0 if check_mode else DELIVERY_SECONDS, 0.25)
        names = [] if arrived else self._outdated()
        if not names:
            return NOTHING
        held = live.settings(FETCHED, includes.load(FETCHED))
        # The controller tells only of slurm.conf. It reads the other files when it starts.
        if live.has_other_text(held) or ("slurm.conf" not in names and self._may_have_missed(names, held)):
            plan.changes.append(self._phrase(names))
            plan.final.append(Step(f"read what {self._daemon} fetched", partial(self._report, True), quiet=True))
            return RESTART
        if check_mode:  # A real run would have changed the controller by now.
            plan.changes.append(self._phrase(names))
            plan.steps.append(Step("wait for the controller's files", lambda: False))
            return NOTHING
        self._report(bool(held))
        return None

    def _may_have_missed(self, names: List[str], held: live.Settings) -> bool:
        """Whether the daemon fetched before the controller started, or a file was changed here since it did."""
        fetched = os.path.getmtime(FETCHED)
        edited = any(os.path.getmtime(path) > fetched + 2 for path in filter(os.path.exists, map(_beside, names)))
        return bool(held) and (edited or fetched < live.started(held))

    def _report(self, answers: bool) -> None:
        names = self._outdated()
        cause = "the controller itself still hands that out" if answers else "the controller cannot be asked"
        if names:
            phrase = f"{self._phrase(names)}, and {cause}"
            daemon.report_stale(self._plan, self._site.place, phrase, "run the slurmctld role", self._findings)
