# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What modules use: a unit's files, reload, start and restart, as steps of the caller's plan.

    unit = Unit(plan, "slurmd", findings)
    changed = files.plan_path(plan, "/etc/slurm/slurm.conf", ...)
    unit.drop_in("batchyard", sections.render({"Service": {"Nice": 5}}, "limits", findings))
    unit.keep_running(changed, watch=Watch(ready=why_not_ready))

Plan your own files first, then end with exactly one of ``keep_running``, ``restart_if_running``, ``reload_only``
and ``stop``. Steps added after that, such as ``reload``, run after the restart, and their failure undoes it too.
"""

import os
import time
from functools import partial
from typing import Callable, Dict, List, NamedTuple, Optional

from ..change import Plan, Step
from ..errors import Findings, HpcError
from ..runtime import Marker
from . import dropin, judge, names, restart, systemctl, unitfile
from .restart import NOTHING, RESTART, Restart, Watch
from .systemctl import State
from .unitfile import Text

# A reload is all that these need, and restarting a slice or a target would stop what it holds.
NO_PROCESS = ("slice", "scope", "target", "device")
USUAL_WATCH = Watch()


class Actions(NamedTuple):
    """What the plan will do to the unit."""

    reloaded: bool = False
    restarted: bool = False
    started: bool = False


class Unit:
    """A unit, or a family of them, as one ``systemctl show`` found it. A faulty name is refused at once."""

    def __init__(self, plan: Plan, name: str, findings: Findings, place: str = "unit") -> None:
        self.plan, self.findings, self.place = plan, findings, place
        faults = len(findings.faults)
        self.name = names.unit(name, place, findings)
        if len(findings.faults) > faults:
            findings.refuse_if_faulty()
        shown = systemctl.show(self.name.pattern)
        #: False where systemd is not running, as in an image build.
        self.online = shown is not None
        self._states = [state for state in shown or [] if state.installed or not self.name.is_family]
        #: Has ``installed``, ``enabled``, ``active``, ``running`` and ``main_pid``.
        self.state = min(self._states, key=lambda state: not state.loaded, default=State({"Id": self.name.example}))
        self._path = f"{names.ROOT}/{self.name}"
        self._files: Dict[str, Optional[Text]] = {}
        self._edited = False
        self._reloading = False
        self._last_reload = 0.0

    def drop_in(self, name: str, source: Optional[Text], place: str = "name") -> str:
        """Plan ``UNIT.d/NAME.conf``, or with None its removal, and return its path."""
        faults = len(self.findings.faults)
        path = f"{self.name.directory}/{names.drop_in(name, place, self.findings)}"
        if len(self.findings.faults) > faults:
            self.findings.refuse_if_faulty()
        self._files[path] = source
        self._edited |= dropin.plan_drop_in(self.plan, path, source, self.findings)
        if source:
            dropin.warn_of_overrides(path, source, self._states, self.findings)
        return path

    def unit_file(self, source: Optional[Text]) -> str:
        """Plan the unit's own file in /etc/systemd/system, or with None its removal, and return its path."""
        if not (source and self.state.masked):
            self._files[self._path] = source
            self._edited |= dropin.plan_file(self.plan, self._path, source, 0o644, self.findings)
        return self._path

    def keep_running(
        self, changed: bool = False, unhealthy: str = "", watch: Watch = USUAL_WATCH, undo: bool = True
    ) -> Actions:
        """Have the unit enabled and running, with at most one restart.

        ``changed`` says that a file which the daemon reads will change, and ``unhealthy`` is a phrase that says why
        it must restart anyway. With ``undo=False``, a start that fails leaves all in place, and pending.
        """
        if self.name.is_family:
            self.findings.fault(self.place, f"{self.name} stands for many units; name one of them")
        if not self.online:
            return self._enable_offline()
        if self.state.masked:
            self.findings.fault(self.place, f"{self.name} is masked; `systemctl unmask {self.name}` lets it start")
        elif not (self.state.installed or self._files.get(self._path)):
            self.findings.missing(self.place, f"{self.name} is not installed")
        self.enable()
        if not self.state.active:
            self.plan.changes.append(f"{self.name} is not running")
        due = not self.state.active or self._is_stale(self.state, changed, unhealthy)
        return self._finish([self.state] if due else [], watch, undo, reload=not self.state.enabled)

    def enable(self) -> None:
        """For a caller that starts and restarts the unit's daemons by itself."""
        if not self.state.enabled:
            self._switch("enable", "disable")

    def restart_if_running(
        self, changed: bool = False, unhealthy: str = "", watch: Watch = USUAL_WATCH, undo: bool = True
    ) -> Actions:
        """Restart what runs on old settings, a family's members one by one. The arguments are as above."""
        self._warn_if_absent()
        due = []
        for state in self._states if self.name.type not in NO_PROCESS else []:
            marker = restart.owed(state.name)
            if state.running or (state.failed and marker.is_set()):
                due += [state] if not state.masked and self._is_stale(state, changed, unhealthy) else []
            elif marker.is_set():  # It was stopped on purpose.
                self.plan.forget(marker)
        return self._finish(due, watch, undo)

    def reload_only(self, changed: bool = False) -> Actions:
        """Leave processes alone, but note which are outdated, for a later run that may restart them."""
        self._warn_if_absent()
        for state in self._states if self.name.type not in NO_PROCESS else []:
            if state.running and (changed or self._edited or self._is_unloaded(state)):
                # By file, so that a task with another drop-in does not take this change for its own.
                for marker in (restart.outdated(state, path) for path in self._files or [""]):
                    if not marker.is_set():
                        self.plan.owe(marker, None)
        return self._finish([], USUAL_WATCH, undo=True)

    def stop(self) -> Actions:
        """Have the unit stopped and disabled, before any other step of the plan."""
        # Until it reloads, systemd calls a unit enabled whose file is gone, and yet refuses to disable it.
        disable = self.state.get("UnitFileState") == "enabled" and os.path.exists(self.state.get("FragmentPath"))
        if disable:
            self._switch("disable", "enable")
            self.plan.steps.insert(0, self.plan.steps.pop())
        outcome = self._finish([], USUAL_WATCH, undo=True, reload=disable)
        if self.state.running:
            job = Restart(self.state, USUAL_WATCH, self._secrets())
            self.plan.changes.append(f"{self.name} is running")
            self.plan.steps.insert(0, Step(f"stop {self.name}", job.stop))
            self.plan.recovery.append(Step(f"start {self.name} again", job.recover))
            self.plan.forget(restart.owed(self.state.name))
        return outcome

    def reload(self, work: Step, watch: Watch, marker: Marker, before_restart: Callable[[], bool]) -> None:
        """Have the running daemon read its files by ``work``, and after a failure the old ones.

        ``before_restart`` then clears the way for a restart, and says whether one is needed.
        """

        deliver = partial(restart.reload, str(self.name), work.do, watch)

        def take_back() -> None:
            if before_restart():
                restart.start(str(self.name), watch)
            deliver()

        self.plan.owe(marker, Step(work.what, deliver), Step(f"{work.what} with the old files", take_back))

    def _finish(self, due: List[State], watch: Watch, undo: bool, reload: bool = False) -> Actions:
        unloaded = not self._edited and any(map(self._is_unloaded, self._states))
        if unloaded:
            self.plan.changes.append(f"systemd has not loaded the files of {self.name}")
        touched = not self._files.keys().isdisjoint(self.plan.paths)
        if touched or unloaded or self.state.broken:
            self._judge()
        # A run that was cut off in its undo may have left systemd with a file that is no longer there.
        in_doubt = any(state.needs_reload or (self._files and restart.owed(state.name).is_set()) for state in due)
        reload = self.online and (reload or self._edited or unloaded or in_doubt)
        if reload:
            self.plan.steps.append(Step("reload systemd", self._reload))
            self.plan.recovery.append(Step("reload systemd", self._reload_again))
        for state in due:
            job = Restart(state, watch, self._secrets(), self._outdated(state))
            fatal = job.why_fatal(state, self._kill_mode()) if state.running else ""
            if fatal:
                self.findings.fault(self.place, fatal)
            work = Step(f"{'restart' if state.running else 'start'} {state.name}{watch.hint}", job.do, job.undo)
            self.plan.owe(restart.owed(state.name), work, Step(f"bring {state.name} back", job.recover), not undo)
        running = [state.running for state in due]
        return Actions(reload, restarted=any(running), started=not all(running))

    def _judge(self) -> None:
        texts = {path: source for path, source in self._files.items() if source}
        removed = [path for path in self._files if path not in texts]
        if self._path in removed or not (texts or self.state.loaded):
            return
        # An empty file previews a removal.
        previews = {path: Text("", self.place) for path in removed}
        coming = [path for path, stays in self.plan.paths.items() if stays]
        judge.judge(self.name, self.state, {**previews, **texts}, coming, self.findings)

    def _is_unloaded(self, state: State) -> bool:
        """Whether systemd's picture of the unit lags behind our files."""
        if any(self._lags(path, state) for path in self._files):
            return True
        if not state.needs_reload or state.masked:
            return False
        # Somebody else's edit raises that flag too, and is no reason to restart anything.
        self._last_reload = self._last_reload or systemctl.last_reload()
        return any(os.path.getctime(path) > self._last_reload for path in self._files if os.path.exists(path))

    def _lags(self, path: str, state: State) -> bool:
        wanted = self._files[path] is not None
        if path == self._path:
            return wanted != (state.get("FragmentPath") == path) and not state.masked
        return state.loaded and wanted != dropin.is_listed(path, state) and not dropin.hidden_by(path, state)

    def _is_stale(self, state: State, changed: bool, unhealthy: str) -> bool:
        """Whether a running unit must restart. A reason that the plan does not show yet is added to it."""
        hidden = bool(self._files) and all(dropin.hidden_by(path, state) for path in self._files)
        edited = changed or (not hidden and (self._edited or self._is_unloaded(state)))
        written = [os.path.getmtime(path) for path in self._files if os.path.exists(path) and not hidden]
        # A time in the future would restart the unit on every run.
        older = any(state.started < moment <= time.time() for moment in written)
        stale = older or restart.owed(state.name).is_set() or any(each.is_set() for each in self._outdated(state))
        action, reason = restart.choose(state.name, RESTART if edited else NOTHING, unhealthy, stale)
        self.plan.changes += [reason] if reason else []
        return action == RESTART

    def _reload(self) -> None:
        self._reloading = True
        systemctl.do("daemon-reload")
        broken = {state.name for state in self._states if state.broken}
        for state in (systemctl.show(self.name.pattern) or []) if self._files else []:
            if state.broken and state.name not in broken:
                raise HpcError(f"{state.name} no longer loads (LoadState={state.get('LoadState')})")
            for path, source in self._files.items():
                if source and self._lags(path, state):
                    raise HpcError(f"systemd did not take up {path} for {state.name}")

    def _reload_again(self) -> None:
        if self._reloading:
            systemctl.do("daemon-reload")

    def _switch(self, verb: str, opposite: str) -> None:
        def switch(word: str) -> None:
            # systemctl would reload by itself. The plan's one reload serves instead.
            self._reloading = self.online
            systemctl.do(word, "--no-reload", "--", str(self.name))

        self.plan.changes.append(f"{self.name} is not {verb}d")
        self.plan.steps.append(Step(f"{verb} {self.name}", partial(switch, verb), partial(switch, opposite)))

    def _enable_offline(self) -> Actions:
        self.findings.warn(self.place, f"systemd is not running, so {self.name} will only start at the next boot")
        if systemctl.run("is-enabled", "--", str(self.name)).rc != 0:
            self._switch("enable", "disable")
        return self._finish([], USUAL_WATCH, undo=True)

    def _warn_if_absent(self) -> None:
        if not any(self._files.values()):
            return
        if not self.online:
            self.findings.warn(self.place, f"systemd is not running, so the settings of {self.name} apply at boot")
        elif self.state.masked and not self.name.is_family:
            self.findings.warn(self.place, f"{self.name} is masked, so its settings have no effect yet")
        elif not (self.state.installed or self.name.is_family or self._files.get(self._path)):
            self.findings.warn(self.place, f"{self.name} is not installed, so its settings have no effect yet")

    def _outdated(self, state: State) -> List[Marker]:
        return [restart.outdated(state, path) for path in ("", *self._files)]

    def _kill_mode(self) -> str:
        """The one that our files set, if any."""
        lines = (line for source in self._files.values() if source for line in unitfile.parse(source.text))
        return ["", *(line.value or "control-group" for line in lines if line.key == "KillMode")][-1]

    def _secrets(self) -> List[str]:
        return unitfile.secrets("\n".join(source.text for source in self._files.values() if source))
