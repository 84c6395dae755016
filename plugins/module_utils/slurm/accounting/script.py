# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The sacctmgr commands that turn one state into another. All names that get the same values share a command."""

import re
from typing import Dict, Iterable, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

from ...values import grouped
from . import model, route
from .datatypes import bare, items, joined
from .model import Objects, Ref, Scope, State, Values, of_kind
from .table import ACCOUNT, ASSOCIATION, KEYS, QOS, USER

#: A single argument may not pass 128 KiB.
MOST_NAMES = 400
#: Before this, sacctmgr holds a new DefaultQOS against the account's users too, even those who have their own.
CHECKS_IN_SLURMDBD = (23, 11)
#: From the first version to before the second, a move leaves all below the account's own children at their former
#: path in the database. The controller then misses their changes, and they go when the former parent is deleted.
SHALLOW_MOVES = ((23, 11), (25, 11))
RUN_MINUTES_APART = (24, 5)
_PER_USER, _PER_ACCOUNT, _MARK = "MaxTRESRunMinsPerUser", "MaxTRESRunMinsPerAccount", f"pages={2**62 + 1}"
DELETE_ACCOUNT, _DELETE_USER = ("delete", "account", "where"), ("delete", "user", "where")

Command = Tuple[str, ...]
#: A command that lacks only its names: the words before them, a name, and the words after them.
Part = Tuple[Command, str, Command]


class Run(NamedTuple):
    commands: List[Command]
    #: The former values of those keys that hold others on the way, and None for an object that is made only for that.
    lent: Dict[Ref, Optional[Values]]


class Script(NamedTuple):
    #: What can be undone, and the deletions, which cannot.
    first: Run
    last: Run


def write(now: State, wanted: Objects, scope: Scope) -> Script:
    writer, way = _Writer(now, wanted, scope), route.find(now.objects, wanted)
    waves: List[Iterable[Part]] = [
        *writer.qos(),
        writer.writes(way.pins),
        *(wave for level in model.levels(wanted) for wave in writer.accounts(level)),
        *(writer.writes(wave) for wave in way.waves),
        *writer.users(),
        *writer.coordinators(),
    ]
    detours = {ref: {**values, **(writer.lent.get(ref) or {})} for ref, values in way.lent.items()}
    first = Run([command for wave in waves for command in _commands(wave)], {**writer.lent, **detours})
    writer.lent = {}
    return Script(first, Run([command for wave in writer.deletions() for command in _commands(wave)], writer.lent))


def sparing(command: Command, paths: str) -> Optional[Command]:
    """The deletion of accounts from all clusters, without those that would take others along.

    Slurm finds what lies below an account by a LIKE on each association's path. That ends in a partition's name, and _
    stands for any character there. Such an account stays listed, with no association.
    """
    names = items(command[-1].partition("=")[2])
    patterns = {
        name: "".join({"_": ".", "%": ".*"}.get(each, re.escape(each)) for each in bare(name)) for name in names
    }
    known = bare(paths)
    safe = [name for name in names if not re.search(f"/{patterns[name]}/", known)]
    return (*command[:-1], f"name={','.join(safe)}") if safe else None


def _commands(parts: Iterable[Part]) -> Iterator[Command]:
    for (head, tail), names in grouped(((head, tail), name) for head, name, tail in parts).items():
        for start in range(0, len(names), MOST_NAMES):
            yield (*head, f"name={','.join(names[start : start + MOST_NAMES])}", *tail)


def _settings(ref: Ref, keys: Iterable[str], old: Values, new: Values) -> Command:
    rows = (KEYS[ref.kind][key] for key in keys)
    return tuple(f"{key.option}={key.type.send(old.get(key.name, ''), new.get(key.name, ''))}" for key in rows)


class _Writer:
    def __init__(self, now: State, wanted: Objects, scope: Scope) -> None:
        self.state, self.now, self.wanted, self.scope = now, now.objects, wanted, scope
        self.cluster = f"cluster={scope.cluster}"
        self.lent: Dict[Ref, Optional[Values]] = {}
        #: As the commands so far leave them.
        self.passing: Objects = {}
        self.parents = {ref.name: self.now[ref].get("Parent", "") for ref in of_kind(self.now, ACCOUNT)}
        self.children: Dict[str, Set[str]] = {}
        for name, parent in self.parents.items():
            self.children.setdefault(parent, set()).add(name)

    def held(self, ref: Ref) -> Values:
        return self.passing.get(ref) or self.now.get(ref, self.state.unused.get(ref, {}))

    def changed(self, ref: Ref, but: Sequence[str] = ()) -> List[str]:
        return [key for key in model.differing(ref, self.held(ref), self.wanted[ref]) if key not in but]

    def where(self, ref: Ref) -> Command:
        if ref.kind == ASSOCIATION:
            return self.cluster, f"account={ref.account}", f"partition={ref.partition}"
        return () if ref.kind == QOS else (self.cluster,)

    def modify(self, ref: Ref, keys: Sequence[str], new: Values, where: Command) -> Iterator[Part]:
        if keys:
            noun = USER if ref.kind == ASSOCIATION else ref.kind.lower()
            yield ("modify", noun, "where"), ref.name, (*where, "set", *_settings(ref, keys, self.held(ref), new))

    def update(self, ref: Ref, keys: Sequence[str]) -> Iterator[Part]:
        return self.modify(ref, keys, self.wanted[ref], self.where(ref))

    def writes(self, writes: Iterable[route.Write]) -> Iterator[Part]:
        for ref, values in writes:
            alone = ("user=",) if ref.kind == ACCOUNT and self.scope.version < CHECKS_IN_SLURMDBD else ()
            yield from self.modify(ref, list(values), values, (*self.where(ref), *alone))

    def initial(self, ref: Ref, but: Sequence[str]) -> Command:
        values = self.wanted[ref]
        given = model.given_by_slurm(ref, values.get("Parent", ""))
        keys = [key for key in KEYS[ref.kind] if key in values and key not in but and values[key] != given.get(key)]
        return _settings(ref, keys, {}, values)

    def qos(self) -> Iterator[Iterable[Part]]:
        refs = of_kind(self.wanted, QOS)
        yield [(("add", "qos"), ref.name, self.initial(ref, ["Preempt"])) for ref in refs if ref not in self.now]
        old = [ref for ref in refs if ref in self.now]
        mixed = [ref for ref in old if self.scope.version < RUN_MINUTES_APART and _PER_ACCOUNT in self.changed(ref)]
        yield [part for ref in mixed for part in self._mark_run_minutes(ref)]
        yield [part for ref in old for part in self.update(ref, self.changed(ref, ["Preempt"]))]
        yield from self._preemption()

    def _mark_run_minutes(self, ref: Ref) -> Iterator[Part]:
        """Slurm merges the new limit for accounts into that for users, and stores nothing if the two then agree.

        So the users' first gets an item that no job reaches, and both are then sent as if they held all of it.
        """
        held = self.now[ref]
        marked = ",".join(filter(None, [held.get(_PER_USER), _MARK]))
        yield from self.modify(ref, [_PER_USER], {_PER_USER: marked}, ())
        self.lent[ref] = {_PER_USER: held.get(_PER_USER, "")}
        self.passing[ref] = {**held, _PER_USER: marked, _PER_ACCOUNT: marked}

    def _preemption(self) -> Iterator[Iterable[Part]]:
        """Each list first loses what it will, or Slurm might see a loop on the way. So do those of the QOS that go."""
        refs = of_kind({*self.now, *self.wanted}, QOS)
        old, new = (
            {ref.name: each.get(ref, {}).get("Preempt", "") for ref in refs} for each in (self.now, self.wanted)
        )
        kept = {name: joined(set(items(old[name])) & set(items(new[name]))) for name in old}
        emptied = [(name, "=") for name in old if old[name] and not kept[name]]
        shortened = [(name, f"={kept[name]}") for name in old if kept[name] not in ("", old[name])]
        extended = [(name, f"={new[name]}") for name in old if new[name] != kept[name]]
        # Once a list was emptied, slurmdbd sees a loop in each that leads there, until something is taken from it.
        named = (
            {name for text in (*old.values(), *new.values()) for name in items(text)} if shortened + extended else ()
        )
        idle = [
            (name, f"-={min(old)}") for name in old if name in named and not kept[name] and Ref(QOS, name) in self.now
        ]
        for wave in (emptied, idle, shortened, extended):
            yield [(("modify", "qos", "where"), name, ("set", f"Preempt{change}")) for name, change in wave]

    def accounts(self, level: List[Ref]) -> Iterator[Iterable[Part]]:
        shared = [key.name for key in KEYS[ACCOUNT].values() if key.is_shared and key.name != "Coordinators"]
        new, old = ([ref for ref in level if (ref in self.now) == exists] for exists in (False, True))
        later = {ref: ["Coordinators", *(shared if ref in self.state.unused else [])] for ref in new}
        yield [(("add", "account"), ref.name, (self.cluster, *self.initial(ref, later[ref]))) for ref in new]
        # One at a time: told to move an account and one below it together, Slurm 22.05 loops for ever.
        yield from ([part] for ref in old for part in self._move(ref, self.wanted[ref].get("Parent", "")))
        apart = (*shared, "Coordinators", "Parent", *route.KEYS)
        yield [part for ref in old for part in self.update(ref, self.changed(ref, apart))]
        for_all = [ref for ref in level if ref in self.now or ref in self.state.unused]
        changed = {ref: [key for key in self.changed(ref) if key in shared] for ref in for_all}
        yield [part for ref, keys in changed.items() for part in self.modify(ref, keys, self.wanted[ref], ())]

    def _move(self, ref: Ref, parent: str) -> Iterator[Part]:
        """Where moves are shallow, the accounts below go ahead one by one, and come back when their turn comes."""
        if self.parents[ref.name] == parent:
            return
        if SHALLOW_MOVES[0] <= self.scope.version < SHALLOW_MOVES[1]:
            for child in [Ref(ACCOUNT, name) for name in sorted(self.children.get(ref.name, ()))]:
                self.lent[child] = {"Parent": self.now[child]["Parent"]}
                yield from self._move(child, parent)
        self.children[self.parents[ref.name]].remove(ref.name)
        self.children.setdefault(parent, set()).add(ref.name)
        self.parents[ref.name] = parent
        yield from self.modify(ref, ["Parent"], {"Parent": parent}, self.where(ref))

    def users(self) -> Iterator[Iterable[Part]]:
        rows = of_kind(self.wanted, ASSOCIATION)
        yield [part for ref in rows if ref in self.now for part in self.update(ref, self.changed(ref, route.KEYS))]
        new = [ref for ref in rows if ref not in self.now]
        # A user's first account becomes the default.
        leading = {ref for ref in new if self.wanted[Ref(USER, ref.name)].get("DefaultAccount") == ref.account}
        for is_leading in (True, False):
            yield [self._add_user(ref) for ref in new if (ref in leading) == is_leading]
        people = of_kind(self.wanted, USER)
        known = [ref for ref in people if ref in self.now or ref in self.state.unused]
        yield [part for ref in known for part in self.update(ref, self.changed(ref, ["AdminLevel"]))]
        levels = {ref: self.changed(ref, ["DefaultAccount"]) for ref in people}
        yield [part for ref, keys in levels.items() for part in self.modify(ref, keys, self.wanted[ref], ())]

    def _add_user(self, ref: Ref) -> Part:
        where = self.where(ref) if ref.partition else self.where(ref)[:-1]
        return ("add", "user"), self.state.spelling.get(ref.name, ref.name), (*where, *self.initial(ref, []))

    def coordinators(self) -> Iterator[Iterable[Part]]:
        """From the top when they go, and from the bottom when they come: Slurm ignores one who is inherited."""
        levels = model.levels(self.wanted)
        for verb, ordered in (("remove", levels), ("add", levels[::-1])):
            for ref in (ref for level in ordered for ref in level):
                old, new = (set(items(each.get("Coordinators", ""))) for each in (self.held(ref), self.wanted[ref]))
                names = sorted(new - old if verb == "add" else old - new)
                yield [((verb, "coordinator"), name, (f"account={ref.name}",)) for name in names]

    def deletions(self) -> Iterator[Iterable[Part]]:
        going = self.now.keys() - self.wanted.keys()
        rows, leaving = of_kind(going, ASSOCIATION), of_kind(going, USER)
        # With no cluster named, a user goes from all of them. Slurm 22.05 may refuse to take a default with the rest.
        if self.scope.others:
            defaults = {(ref.name, self.now[ref].get("DefaultAccount", "")) for ref in leaving}
            yield [self._delete_row(ref) for ref in rows if Ref(USER, ref.name) in going and ref[1:3] not in defaults]
            several = of_kind(going & {Ref(USER, ref.name) for ref in rows if ref.partition}, USER)
            yield [part for ref in several for part in self._default(ref.name, self.now[ref].get("DefaultAccount", ""))]
        yield [(_DELETE_USER, ref.name, (self.cluster,) if self.scope.others else ()) for ref in leaving]
        yield from self._delete_rows([ref for ref in rows if Ref(USER, ref.name) not in going])
        for level in model.levels(self.now)[::-1]:
            yield [(DELETE_ACCOUNT, ref.name, (self.cluster,)) for ref in level if ref in going]
        yield [(DELETE_ACCOUNT, ref.name, ()) for ref in of_kind(going, ACCOUNT) if not self.scope.others]
        yield [(("delete", "qos", "where"), ref.name, ()) for ref in of_kind(going, QOS)]

    def _delete_rows(self, rows: List[Ref]) -> Iterator[Iterable[Part]]:
        """No association of a user's default account can go, even if others stay there. So the default steps aside."""
        defaults = {ref.name: self.wanted[Ref(USER, ref.name)].get("DefaultAccount", "") for ref in rows}
        kept, accounts = model.by_user(self.wanted), [ref.name for level in model.levels(self.wanted) for ref in level]
        aside: List[Ref] = []
        for name in sorted({ref.name for ref in rows if ref.account == defaults[ref.name]}):
            choices = [*kept[name], *(Ref(ASSOCIATION, name, account) for account in accounts[:2])]
            aside += [ref for ref in choices if ref.account != defaults[name]][:1]
            self.lent[Ref(USER, name)] = {"DefaultAccount": self.now[Ref(USER, name)].get("DefaultAccount", "")}
        passing = [ref for ref in aside if ref not in self.wanted]
        self.lent.update(dict.fromkeys(ref for ref in passing if ref not in self.now))
        idle = ("MaxSubmitJobs=0",)
        yield [(("add", "user"), ref.name, self.where(ref)[:-1] + idle) for ref in passing if ref not in self.now]
        yield [part for ref in aside for part in self._default(ref.name, ref.account)]
        standing_in = {ref[1:3] for ref in aside}
        later = {*passing, *(ref for ref in rows if ref[1:3] in standing_in)}
        yield [self._delete_row(ref) for ref in sorted(set(rows) - later)]
        yield [part for ref in aside for part in self._default(ref.name, defaults[ref.name])]
        yield [self._delete_row(ref) for ref in sorted(later)]

    def _delete_row(self, ref: Ref) -> Part:
        return _DELETE_USER, ref.name, self.where(ref)

    def _default(self, user: str, account: str) -> Iterator[Part]:
        keys = ["DefaultAccount"] if account else []
        return self.modify(Ref(USER, user), keys, {"DefaultAccount": account}, (self.cluster,))
