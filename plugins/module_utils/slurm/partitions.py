# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Partitions that an operator has closed. Slurm opens them at each reconfigure and restart, so we close them again."""

from functools import partial
from typing import Dict, List

from .. import records
from ..change import Plan, Step
from ..errors import HpcError
from ..runtime import Marker
from . import programs
from .conf.plan import ConfChange
from .conf.text import Line

#: Holds the states, as JSON, while only this run knows them.
NOTE = Marker("slurm-closed-partitions")

States = Dict[str, str]


def declared(lines: List[Line]) -> States:
    states, default = {}, "UP"
    for line in (line for line in lines if line.key == "partitionname"):
        state = line.fields.get("state", default).upper()
        if line.value.upper() == "DEFAULT":
            default = state
        else:
            states[line.value] = state
    return states


def to_keep(held: States, noted: States, old: List[Line], new: List[Line]) -> States:
    """The state to put back for each closed partition. It is empty where a new State is declared, which wins."""
    before, after = declared(old), declared(new)
    closed = {name: state for name, state in held.items() if state not in ("UP", after.get(name, state))}
    kept = {**noted, **{name: state for name, state in closed.items() if noted.get(name) != ""}}
    return {
        name: state if before.get(name, "UP") == after[name] else "" for name, state in kept.items() if name in after
    }


class Keeping:
    """The closed partitions of one plan. ``held`` are the states that the controller has now."""

    def __init__(self, conf: str, held: States, change: ConfChange) -> None:
        self.conf, self.held = conf, held
        self.noted = records.load(NOTE.path, {})
        self.kept = to_keep(held, self.noted, change.old, change.new)

    def close(self) -> None:
        _close(self.conf, self.kept)

    def plan_closing(self, plan: Plan, after_start: bool) -> None:
        """After a start, and for a run that was killed before it could."""
        owed = [name for name in self.noted if self.kept.get(name)]
        plan.changes += [f"an interrupted run may have opened the partition {name}" for name in owed]
        if owed or (after_start and self.kept):
            plan.steps.append(Step("close the partitions that were closed", self.close))

    def plan_undo(self, plan: Plan) -> None:
        """Call it last: the undo's own restart or reconfigure opens them too."""
        if self.kept:
            former = {**self.kept, **{name: state for name, state in self.held.items() if state != "UP"}}
            plan.steps.insert(0, Step(f"write {NOTE.path}", partial(_note, self.kept), quiet=True))
            plan.recovery.append(Step("close the partitions that were closed", partial(_recover, self.conf, former)))
        if self.kept or self.noted:
            plan.forget(NOTE)


def _note(states: States) -> None:
    NOTE.set()
    records.save(NOTE.path, states)


def _recover(conf: str, states: States) -> None:
    _close(conf, states)
    NOTE.clear()


def _close(conf: str, states: States) -> None:
    wanted = {name: state for name, state in states.items() if state}
    for name, state in wanted.items():
        programs.set_partition_state(name, state, conf)
    held = programs.partition_states(conf) if wanted else {}
    wrong = [f"{name} is {held[name]}, not {state}" for name, state in wanted.items() if held.get(name, state) != state]
    if wrong:
        raise HpcError(f"the partition {'; '.join(wrong)}")
