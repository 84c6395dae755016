# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Changing the database, reading it back, and undoing the change. sacctmgr's exit status proves nothing."""

from typing import Any, Collection, Dict, List, Mapping, Optional, Tuple

from ... import records
from ...commands import Output
from ...errors import LISTED_PROBLEMS, HpcError, some
from ...runtime import Marker
from . import model, sacctmgr, script
from .model import Objects, Ref, Scope, State, Values
from .sacctmgr import Sacctmgr
from .script import Command, Run, Script

#: The values of some objects, or None for one that is not there.
Rows = Mapping[Ref, Optional[Values]]


def to_json(rows: Rows) -> List[Any]:
    return [[list(ref), values] for ref, values in rows.items()]


def from_json(stored: List[Any]) -> Dict[Ref, Any]:
    return {Ref(*ref): values for ref, values in stored}


def overlaid(objects: Objects, rows: Rows) -> Objects:
    return {ref: values for ref, values in {**objects, **rows}.items() if values is not None}


class Loan:
    """Keeps the values that a detour replaces, so that a killed run loses none that is not declared."""

    def __init__(self, cluster: str) -> None:
        self.marker = Marker(f"accounting-detour-{cluster.replace('/', '_')}.json", lasting=True)

    def _read(self) -> Rows:
        return from_json(records.load(self.marker.path, []))

    def repaid(self, state: State) -> State:
        lent = {ref: values for ref, values in self._read().items() if ref in state.objects}
        whole = {ref: {**state.objects[ref], **values} for ref, values in lent.items() if values}
        former = {ref: {key: text for key, text in values.items() if text} for ref, values in whole.items()}
        return state._replace(objects=overlaid(state.objects, {**lent, **former}))

    def take(self, lent: Rows) -> None:
        if lent:
            earlier = {ref: values and {**(lent.get(ref) or {}), **values} for ref, values in self._read().items()}
            self._write({**lent, **earlier})

    def keep_only(self, refs: Collection[Ref]) -> None:
        """An object that awaits its deletion stays on its detour."""
        kept = {ref: values for ref, values in self._read().items() if ref in refs}
        self._write(kept) if kept else self.marker.clear()

    def _write(self, rows: Rows) -> None:
        self.marker.set()
        records.save(self.marker.path, to_json(rows))


class Transaction:
    """Takes the objects that differ to their wanted values. Whatever else changes meanwhile is left alone."""

    def __init__(self, client: Sacctmgr, scope: Scope, state: State, wanted: Objects) -> None:
        self.client, self.scope, self.spelling = client, scope, state.spelling
        self.script = first, last = script.write(state, wanted, scope)
        self.loan, now = Loan(scope.cluster), state.objects
        changed = [ref for ref, values in wanted.items() if ref not in now or model.differing(ref, now[ref], values)]
        going = now.keys() - wanted.keys()
        self.after: Rows = {ref: wanted.get(ref) for ref in (*changed, *first.lent, *last.lent, *going)}
        #: All that the first run may touch. A QOS that goes may lose its Preempt list there.
        touched = {*changed, *first.lent, *(ref for ref in going if "Preempt" in now[ref])}
        former = self.loan.repaid(state).objects
        self.before: Rows = {ref: former.get(ref) for ref in sorted(touched)}

    def apply(self) -> None:
        self._change(self.after, self.script, persist=False)

    def delete(self) -> None:
        self._delete(self.after, self.script)

    def undo(self) -> None:
        self.restore(self.before)

    def restore(self, rows: Rows) -> None:
        """What the change has made is deleted only once all else is back, or it might take something along."""
        try:
            self._delete(rows, self._change(rows, self._look(rows)[1], persist=True))
        except Unmet:
            raise
        except HpcError as error:
            doubt = f"These may have their old or their new values: {some(rows)}"
            raise HpcError(f"{str(error).rstrip('.')}. {doubt}") from error

    def _look(self, rows: Rows) -> Tuple[Objects, Script]:
        """What the database holds, and what is still to do."""
        state = self.client.state(self.scope)
        state.spelling.update(self.spelling)
        return state.objects, script.write(state, overlaid(state.objects, rows), self.scope)

    def _change(self, rows: Rows, planned: Script, persist: bool) -> Script:
        """A second round makes up for what Slurm ignored, or another writer did first."""
        words = ""
        for _round in range(2):
            words = self._send(planned.first, persist) or words
            now, planned = self._look(rows)
            if not any(_unmet(ref, now.get(ref), values) for ref, values in rows.items() if values is not None):
                self.loan.keep_only({ref for ref, values in rows.items() if values is None and ref in now})
                return planned
        raise Unmet(
            words, now, rows if persist else {ref: values for ref, values in rows.items() if values is not None}
        )

    def _delete(self, rows: Rows, planned: Script) -> None:
        words = ""
        for is_last in (False, True) if planned.last.commands else ():
            words = self._send(planned.last, persist=False) or words
            now, planned = self._look(rows)
            if planned.first.commands:  # A default account has stepped aside, and not come back.
                words = self._send(planned.first, persist=True) or words
                now, planned = self._look(rows)
            if not any(_unmet(ref, now.get(ref), values) for ref, values in rows.items()):
                break
            if is_last:
                raise Unmet(words, now, rows)
        self.loan.marker.clear()

    def _send(self, run: Run, persist: bool) -> str:
        """Return the first refusal."""
        self.loan.take(run.lent)
        refusals = []
        for command in run.commands:
            output = (
                self._delete_accounts(command) if command[:3] == script.DELETE_ACCOUNT else self.client.run(command)
            )
            if output.rc != 0 or "don't have access" in output.stderr:
                refusals.append(f"`sacctmgr {' '.join(command):.200}` failed: {sacctmgr.said(output).rstrip('.')}")
                if not persist:
                    break
        return "".join(refusals[:1])

    def _delete_accounts(self, command: Command) -> Output:
        """With an account still below, Slurm would delete that too, or leave it with no parent and loop for ever."""
        names, *cluster = command[3:]
        if cluster:
            below = self.client.ask("list", "assoc", *cluster, names.replace("name=", "Parents=", 1), "format=Account")
            return (
                Output(1, "", f"not sent, as {some(below.splitlines())} lies below")
                if below
                else self.client.run(command)
            )
        has_paths = self.scope.version >= script.SHALLOW_MOVES[0]
        safe = script.sparing(command, self.client.ask("list", "assoc", "format=Lineage")) if has_paths else command
        return self.client.run(safe) if safe else Output(0, "", "")


class Unmet(HpcError):
    """The database does not hold what it was sent. The message says what it holds."""

    def __init__(self, words: str, now: Objects, rows: Rows) -> None:
        problems = [text for ref, values in rows.items() for text in _unmet(ref, now.get(ref), values)]
        listed = some(problems, LISTED_PROBLEMS, "; ")
        super().__init__(f"{words or 'sacctmgr took the commands'}. Afterwards {listed}")


def _unmet(ref: Ref, held: Optional[Values], wanted: Optional[Values]) -> List[str]:
    if wanted is None:
        return [f"{ref} is still there"] if held is not None else []
    if held is None:
        return [f"{ref} is missing"]
    keys = model.differing(ref, held, wanted)
    return [f"{ref} has {key}={held.get(key, ''):.80}, not {wanted.get(key, 'unset'):.80}" for key in keys]
