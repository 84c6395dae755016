# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What one host does in each phase of a change to its cluster. All of it runs the modules' own planners."""

import os
import time
from typing import Any, Callable, Dict, Iterable, List, Mapping, NamedTuple, Optional, Set, Tuple

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from . import change, commands, files, roles, runtime
from .change import ApplyFailed, Plan
from .entry import DiscreetModule, Planner
from .errors import Finding, Findings, HpcError, Refused, words
from .restore import POINT, Point, Saved, digest_at

Json = Dict[str, Any]
#: Plans the way back from a part's memo, and from what its paths held.
Undoer = Callable[[Json, Dict[str, Saved]], Plan]


class Part(NamedTuple):
    """One module call of a role."""

    arguments: Mapping[str, Any]
    plan: Planner
    undo: Undoer
    #: What the undo will need to know, from the call's options and its plan.
    memo: Callable[[Json, Plan], Json]


class Host(NamedTuple):
    parts: Mapping[str, Part]
    #: The scheduler's version. Files from before an upgrade are not restored.
    version: Callable[[], str]
    #: The name of the restore point. A host may have one for each scheduler.
    point: str = POINT
    #: Whether a first start writes some of the files, which the survey then has not seen.
    fills_files: bool = False

    def survey(self, request: Json) -> Json:
        """All that the calls would change, and every fault that this host can see in them.

        Nothing is written but the notes of secrets, on request, since a part with no change gets no other call.
        """
        point, began = Point.load(self.point), time.time()
        coming: Set[str] = set()
        surveyed, paths = {}, list(point.paths if point else [])
        for name, options in request["calls"]:
            findings = Findings(True)
            findings.coming = coming
            try:
                plan = self._plan(name, options, findings)
            except Refused as refusal:
                plan, findings.faults = Plan(), refusal.faults
            except (HpcError, OSError) as error:
                plan, findings.faults = Plan(), [*findings.faults, Finding("", words(error))]
            if request.get("note_secrets"):
                change.attempt([step for step in plan.steps if step.what == files.NOTE_SECRET])
            coming = coming | {path for path, entry in plan.paths.items() if entry}
            paths += plan.paths
            surveyed[name] = {
                **_told(plan, findings, plan.changed, request["diff"]),
                "faults": _texts(findings.faults),
                "absent": _texts(findings.absent),
                "facts": plan.facts,
            }
        seen = {"at": began, "run": point and point.run, "paths": {path: digest_at(path) for path in paths}}
        intact = point and point.version == self.version() and not point.strange()
        return {"parts": surveyed, "seen": seen, "point": point and {"intact": intact, "notes": point.notes}}

    def apply(self, request: Json) -> Json:
        """Carry out the calls in turn, each after its paths are in the restore point. A failure ends the list."""
        done: Json = {}
        with runtime.lock():
            if _undone(request["run"]).is_set():
                raise HpcError("this step came after its own undo")
            point = self._take_point(request)
            for name, options in request["calls"]:
                findings = Findings()
                try:
                    plan = self._plan(name, options, findings)
                    if request["undoable"] or not self.fills_files:
                        _refuse_unseen(list(plan.paths), request["seen"], point)
                    if plan.changed and request["undoable"]:
                        point.keep(name, self.parts[name].memo(options, plan), plan.paths)
                        point.save()
                    done[name] = _told(plan, findings, _carry_out(plan, point), request["diff"])
                except (HpcError, OSError) as error:
                    return {"parts": done, "error": error.cause if isinstance(error, ApplyFailed) else words(error)}
        return {"parts": done}

    def undo(self, request: Json) -> Json:
        """Put the named parts back, as far as can be. A part with no memo is only looked after."""
        mended: List[str] = []
        with runtime.lock():
            _undone(request["run"]).set()
            point = self._take_point(request) if Point.load(self.point) else Point(request["run"], "", {})
            left = self.put_back(request["parts"], point, mended)
        return {"left": left, "changed": bool(point.memos), "warnings": mended}

    def put_back(self, parts: Iterable[Tuple[str, Json]], point: Point, mended: List[str]) -> List[str]:
        """Returns what is left."""
        left = []
        for name, memo in parts:
            strange = point.strange(name)
            if strange:
                left.append(f"{', '.join(strange)} changed meanwhile, so {name} stays as it is")
            elif memo or name in point.memos:
                left += self._undo_part(name, {**memo, **point.memos.get(name, {})}, point, mended)
        return left

    def commit(self, request: Json) -> Json:
        """Drop the restore point, and do what the calls have left because it cannot be undone."""
        done = {}
        with runtime.lock():
            point = Point.load(self.point)
            if not point or point.run != request["run"]:
                return {"taken": True}
            point.drop()
            for name, options in request["calls"]:
                findings = Findings()
                plan = self._plan(name, options, findings)
                if not any(entry for entry in plan.paths.values()):
                    done[name] = _told(plan, findings, change.apply(plan), request["diff"])
        return {"parts": done}

    def _plan(self, name: str, options: Json, findings: Findings) -> Plan:
        checked = ArgumentSpecValidator(dict(self.parts[name].arguments)).validate(options)
        if checked.error_messages:
            raise HpcError("; ".join(checked.error_messages))
        findings.names.update(roles.variable_names(checked.validated_parameters))
        plan = self.parts[name].plan(checked.validated_parameters, findings)
        findings.refuse_if_faulty()
        return plan

    def _take_point(self, request: Json) -> Point:
        run, seen, point = request["run"], request["seen"], Point.load(self.point)
        if point and point.run == run:
            return point
        if (point and point.run) != seen["run"]:
            raise HpcError("another run has changed this host since the survey, and will prove or undo that")
        _refuse_unseen(list(seen["paths"]), seen, None)
        if not (point and request["inherit"]):
            point = Point(run, self.version(), request["notes"], self.point)
        point.run, point.notes = run, request["notes"]
        point.save()
        return point

    def _undo_part(self, name: str, memo: Json, point: Point, mended: List[str]) -> List[str]:
        try:
            plan = self.parts[name].undo(memo, point.before(name))
        except (HpcError, OSError) as error:
            return [f"Could not undo {name}: {words(error)}"]
        # Whatever fails, the former files stay.
        left = change.attempt(plan.steps + plan.final)
        mended += plan.mended
        return left


def serve(
    arguments: Json,
    host: Host,
    state: Callable[[Json], Optional[Json]],
    questions: Mapping[str, Callable[[Json], Json]],
) -> None:
    """The whole of a scheduler's module. ``state`` is what a survey learns from a scheduler that runs."""

    def survey(request: Json) -> Json:
        answer = host.survey(request)
        runs = any(part["facts"].get("running") for part in answer["parts"].values())
        answer["state"] = state(request["ask"]) if request["ask"] and runs else None
        answer["packages"] = commands.check(["sh", "-c", request["packages"]]) if request["packages"] else ""
        return answer

    module = DiscreetModule(arguments)
    phases = {"survey": survey, "apply": host.apply, "undo": host.undo, "commit": host.commit, **questions}
    try:
        answer = phases[module.params["request"]["phase"]](module.params["request"])
    except (HpcError, OSError) as error:
        answer = {"error": words(error)}
    module.exit_json(answer=answer)


def _undone(run: str) -> runtime.Marker:
    """A step whose connection was lost may only start once its undo has ended."""
    return runtime.Marker(f"undone-{run}")


def _carry_out(plan: Plan, point: Point) -> bool:
    try:
        return change.apply(plan)
    finally:
        # An undo under a busy daemon may leave a third text.
        for path in plan.paths.keys() & point.paths.keys():
            point.paths[path]["known"].append(digest_at(path))
        point.save()


def _refuse_unseen(paths: List[str], seen: Json, point: Optional[Point]) -> None:
    def is_unseen(path: str) -> bool:
        if point and digest_at(path) in point.paths.get(path, {}).get("known", []):
            return False
        if path in seen["paths"]:
            return bool(digest_at(path) != seen["paths"][path])
        entry = files.read(path)
        return bool(entry and entry.kind != files.DIRECTORY and os.lstat(path).st_ctime > seen["at"])

    unseen = [path for path in paths if is_unseen(path)]
    if unseen:
        raise HpcError(f"{', '.join(unseen)} changed since the survey, by hand or by another run")


def _texts(findings: List[Finding]) -> List[str]:
    return [str(finding) for finding in dict.fromkeys(findings)]


def _told(plan: Plan, findings: Findings, changed: bool, diff: bool) -> Json:
    return {
        "changed": changed,
        "changes": plan.changes if changed else [],
        "diff": plan.diffs if diff and changed else [],
        "warnings": _texts(findings.warnings),
        "result": plan.result,
    }
