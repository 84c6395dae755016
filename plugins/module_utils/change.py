# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A plan of steps, and applying it so that a failure leaves the host as it was."""

from functools import partial
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Sequence, Set

from .errors import HpcError, words
from .runtime import Marker


class Step(NamedTuple):
    """One action on the host.

    ``what`` completes the sentence "could not ...". ``do`` may return False to say that it changed nothing.
    ``undo`` restores what was there before, and is also called when ``do`` itself failed part of the way.
    """

    what: str
    do: Callable[[], object]
    undo: Optional[Callable[[], object]] = None
    #: Only keeps the collection's own records, which is no change to report.
    quiet: bool = False


class Plan:
    """All that a module will do. ``changed``, the diff and the actions come from this one object."""

    def __init__(self) -> None:
        #: Run in order, reading back included. After a failure they are undone in reverse.
        self.steps: List[Step] = []
        #: Run in order once the steps are undone, to make a daemon use the restored files.
        self.recovery: List[Step] = []
        #: What cannot be undone. Run last; a failure here leaves the steps in place.
        self.final: List[Step] = []
        #: Each path that will change, and the ``files.Entry`` that it gets, or None.
        self.paths: Dict[str, Any] = {}
        self.diffs: List[Dict[str, str]] = []
        #: A short phrase for each difference, such as "slurmd is not running". No secret, and not the host's name.
        self.changes: List[str] = []
        #: The module's return values. Steps may amend them.
        self.result: Dict[str, Any] = {}
        #: What the survey of a cluster takes along from this host. No module returns it.
        self.facts: Dict[str, Any] = {}
        #: What a later undo needs to know beside the files. It stays on the host.
        self.memo: Dict[str, Any] = {}
        #: What the recovery has put right beside the steps. A failure names it.
        self.mended: List[str] = []

    @property
    def changed(self) -> bool:
        return not all(step.quiet for step in self.steps + self.final)

    def show(self, name: str, before: str, after: str, changes: Sequence[str] = ()) -> None:
        """Add an entry to ``--diff``, and to ``changes`` the given phrases or else a general one."""
        if before != after:
            state = "differs" if before and after else "is missing" if after else "is not wanted"
            self.changes.extend(changes or [f"{name} {state}"])
            self.diffs.append({"before_header": name, "after_header": name, "before": before, "after": after})

    def owe(self, marker: Marker, work: Optional[Step], take_back: Optional[Step] = None, final: bool = False) -> None:
        """Plan work that stays pending until it is done, so that the next run finishes a killed one.

        The marker is set before all other steps, and cleared once ``work`` has succeeded. With no work it stays.
        After a failure, ``take_back`` runs on the restored files if the work had begun. Only when all of that
        succeeds is the marker as it was before the run.
        """
        was_set = marker.is_set()
        reached: Set[str] = set()

        def do(step: Step) -> None:
            reached.update(("begun", "unsettled"))
            step.do()
            marker.clear()

        def undo(step: Step) -> None:
            marker.set()
            if step.undo:
                step.undo()
            reached.remove("unsettled")

        def recover() -> None:
            if take_back and "begun" in reached:
                take_back.do()
            if not (was_set or "unsettled" in reached):
                marker.clear()

        self.steps.insert(0, Step(f"set {marker.path}", marker.set))
        if work:
            (self.final if final else self.steps).append(Step(work.what, partial(do, work), partial(undo, work)))
        self.recovery.append(Step(take_back.what if take_back else f"clear {marker.path}", recover))

    def forget(self, marker: Marker) -> None:
        """Drop pending work that is no longer wanted."""
        self.final.append(Step(f"clear {marker.path}", marker.clear, quiet=True))


class ApplyFailed(HpcError):
    """A step failed. ``left`` names what is not as it was before the task."""

    def __init__(self, cause: str, outcome: str, left: List[str]) -> None:
        super().__init__(f"{cause}\n{outcome}")
        self.cause, self.left = cause, left


def apply(plan: Plan) -> bool:
    """Carry out the plan and say whether anything changed, or undo it and raise ApplyFailed."""
    changed = False
    for count, step in enumerate(plan.steps, 1):
        try:
            changed |= step.do() is not False and not step.quiet
        except Exception as error:
            raise _undo(plan.steps[:count], plan, _failure(step, error)) from error
    for count, step in enumerate(plan.final):
        try:
            changed |= step.do() is not False and not step.quiet
        except Exception as error:
            left = [f"still to do: {rest.what}" for rest in plan.final[count:]]
            outcome = "The rest of the change stays in place; " + "; ".join(left)
            raise ApplyFailed(_failure(step, error), outcome, left) from error
    return changed


def _undo(steps: List[Step], plan: Plan, cause: str) -> ApplyFailed:
    undoing = [Step(f"undo '{step.what}'", step.undo) for step in reversed(steps) if step.undo]
    left = attempt(undoing + plan.recovery)
    outcome = "The undo was incomplete:\n" + "\n".join(left) if left else "This task's changes are undone."
    return ApplyFailed("\n".join([cause, *(f"The undo: {each}" for each in plan.mended)]), outcome, left)


def attempt(steps: List[Step]) -> List[str]:
    """Run every step, whatever becomes of the others, and return the failures."""
    failures = []
    for step in steps:
        try:
            step.do()
        except Exception as error:
            failures.append(_failure(step, error))
    return failures


def _failure(step: Step, error: Exception) -> str:
    cause = words(error) if isinstance(error, (HpcError, OSError)) else repr(error)
    return f"Could not {step.what}: {cause}"
