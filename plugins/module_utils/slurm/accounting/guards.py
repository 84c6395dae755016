# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a wanted state would do to users, jobs and partitions."""

from typing import Callable, Dict, Iterable, List, NamedTuple, Optional, Set, Tuple

from ...errors import Findings, some
from .. import versions
from ..conf.text import Line
from . import model, target
from .datatypes import TRES, amounts, items, lower
from .declaration import Declaration, hint
from .model import NORMAL, Objects, Ref, Scope, of_kind
from .table import ACCOUNT, ASSOCIATION, KEYS, QOS, USER

FORCE = "If that is meant, set force"


class Job(NamedTuple):
    id: str
    user: str
    account: str
    partitions: List[str]
    qos: str
    waits: bool


class Outlook:
    """``enforced`` says whether the controller turns away what accounting does not allow, now or after this run."""

    def __init__(self, now: Objects, wanted: Objects, declared: Declaration, findings: Findings) -> None:
        self.now, self.wanted, self.declared, self.findings = now, wanted, declared, findings
        self.before, self.after = model.access(now), model.access(wanted)
        self.going = sorted(now.keys() - wanted.keys())

    def harm(self, place: str, message: str, is_real: bool = True) -> None:
        if is_real and not self.declared.force:
            self.findings.fault(place, f"{message}. {FORCE}")
        else:
            self.findings.warn(place, message)

    def _cause(self, ref: Ref) -> str:
        """The nearest declared object, at or above this one, whose QOS or parent changes."""
        each: Optional[Ref] = ref
        while each:
            old, new = self.now.get(each), self.wanted[each]
            if old is None or any(old.get(key) != new.get(key) for key in ("QOS", "DefaultQOS", "Parent")):
                return self.declared.place(each)
            each = model.above(each, self.wanted)
        return self.declared.place(ref)

    def check_access(self, enforced: Callable[[], bool]) -> None:
        changed = {ref for ref, access in self.after.items() if access != self.before.get(ref)}
        written = {ref for ref in self.after if _qos_of(self.wanted[ref]) != _qos_of(self.now.get(ref, {}))}
        accounts = {ref.name for ref in written if ref.kind == ACCOUNT}
        found: Dict[Tuple[str, str, str], List[Ref]] = {}
        for ref, access in self.after.items():
            if not access.is_sound and (ref in changed or ref in written or ref.account in accounts):
                found.setdefault(("refused", self._cause(ref), access.problem), []).append(ref)
            elif access.problem and ref in changed and ref.kind == ASSOCIATION:
                worked = ref in self.before and not self.before[ref].problem
                found.setdefault(("locked" if worked else "new", self._cause(ref), access.problem), []).append(ref)
        for (verdict, place, problem), refs in found.items():
            if verdict == "refused":
                self.findings.fault(place, f"for {some(refs)}: {problem}, which Slurm refuses")
            else:
                self.harm(place, f"for {some(refs)}, sbatch would fail: {problem}", verdict == "locked" and enforced())

    def check_users(self, enforced: Callable[[], bool]) -> None:
        before, after = model.by_user(self.now), model.by_user(self.wanted)
        dropped: Dict[str, List[str]] = {}
        for name, rows in before.items():
            unasked = [] if name in after else [row for row in rows if not target.is_meant_to_go(row, self.declared)]
            for account in sorted({row.account for row in unasked}):
                dropped.setdefault(account, []).append(name)
        for account, names in dropped.items():
            cure = "Give them another, list them under this one, or purge users"
            place = self.declared.place(Ref(ACCOUNT, account))
            self.harm(place, f"would leave {some(names)} with no account. {cure}", enforced())
        had_plain = {name for name, rows in before.items() if not all(row.partition for row in rows)}
        narrowed = [name for name in after if name in had_plain and all(row.partition for row in after[name])]
        if narrowed:
            self.findings.warn("accounts", f"from now on {some(narrowed)} can submit only to the partitions named")

    def check_groups(self) -> None:
        """A directory service that is down may list a group with nobody in it."""
        losing = model.by_account(ref for ref in self.going if ref not in self.declared.wishes)
        for place, account in self.declared.empty_groups:
            if account in losing and "users" in self.declared.purge:
                names = some(ref.name for ref in losing[account])
                self.harm(place, f"gives no member here, so the purge would remove {names}")

    def check_removed_qos(self, scope: Scope, partitions: List[Line]) -> None:
        for ref in of_kind(self.going, QOS):
            users = [line.value for line in partitions if lower(line.fields.get("qos", "")) == ref.name]
            if users:
                harm = f"is the QOS of the partition {some(users)}, and slurmctld would not start without it"
                self.findings.fault(self.declared.place(ref), harm)
            if scope.others:
                self.harm(self.declared.place(ref), f"would also go from the cluster {some(scope.others)}")
            if ref == NORMAL:
                self.harm(self.declared.place(ref), "is the QOS of each job that has no other")

    def may_strand_jobs(self) -> bool:
        return bool(self.going) or any(access != self.before.get(ref, access) for ref, access in self.after.items())

    def check_jobs(self, jobs: Iterable[Job]) -> None:
        stranded: Dict[Tuple[str, str], List[str]] = {}
        going = set(self.going)
        for job in jobs:
            qos, rows = Ref(QOS, job.qos), [row for row in _rows_of(job, job.account, self.now) if row]
            causes = [(ref, "would go, but has jobs") for ref in (qos, *rows) if ref in going]
            for row in rows if job.waits and not causes else []:
                if job.qos in self.before[row].allowed - self.after[row].allowed:
                    causes.append((row, f"would lose the QOS {job.qos}, in which jobs wait"))
            for ref, harm in causes:
                place = self._cause(ref) if ref in self.wanted else self.declared.place(ref)
                stranded.setdefault((place, f"{ref} {harm}"), []).append(job.id)
        for (place, harm), ids in stranded.items():
            self.harm(place, f"{harm} (job {some(ids)}). Wait until they end")

    def check_first_enforcement(self, jobs: Iterable[Job]) -> None:
        """A waiting job with no association is held for good once the controller enforces them."""
        lost: Dict[str, List[str]] = {}
        for job in (job for job in jobs if job.waits):
            account = job.account or self.wanted.get(Ref(USER, job.user), {}).get("DefaultAccount", "")
            if not all(_rows_of(job, account, self.wanted)):
                lost.setdefault(f"{job.user} in {account}" if account else job.user, []).append(job.id)
        for who, ids in lost.items():
            self.harm("accounts", f"lacks {who}, whose waiting jobs would never start once enforced (job {some(ids)})")


def _qos_of(values: model.Values) -> Tuple[str, str]:
    return values.get("QOS", ""), values.get("DefaultQOS", "")


def _rows_of(job: Job, account: str, objects: Objects) -> List[Optional[Ref]]:
    """For each of the job's partitions, the association that Slurm would use."""
    plain = Ref(ASSOCIATION, job.user, account)
    choices = ((plain._replace(partition=partition), plain) for partition in job.partitions)
    return [next((ref for ref in pair if ref in objects), None) for pair in choices]


def check_versions(declared: Declaration, version: Tuple[int, int], findings: Findings) -> None:
    newer = {kind: [key for key in keys.values() if key.since > version] for kind, keys in KEYS.items()}
    for ref, wish in declared.wishes.items():
        needs = [(key.name, key.since) for key in newer[ref.kind] if wish.values.get(key.name)]
        needs += [("Flags", (23, 11))] if "Relative" in wish.values.get("Flags", "") and version < (23, 11) else []
        for name, since in needs:
            findings.fault(
                f"{wish.place}.{name}", f"needs Slurm {versions.name(since)}, and this is {versions.name(version)}"
            )


def tres_of(declared: Declaration) -> Dict[str, str]:
    """Each TRES that a limit names, and the first place that does."""
    places: Dict[str, str] = {}
    for ref, wish in declared.wishes.items():
        for key, text in wish.values.items() if not wish.absent else []:
            for tres in amounts(text) if KEYS[ref.kind][key].type is TRES else []:
                places.setdefault(tres, f"{wish.place}.{key}")
    return places


def check_partitions(lines: List[Line], known: Iterable[Ref], is_whole: bool, findings: Findings) -> None:
    """``is_whole`` says that no QOS exists beside the known ones."""
    names: Dict[str, Set[str]] = {QOS: set(), ACCOUNT: set()}
    for ref in known:
        names.get(ref.kind, set()).add(ref.name)
    fields = {"QOS": QOS, "AllowQos": QOS, "DenyQos": QOS, "AllowAccounts": ACCOUNT, "DenyAccounts": ACCOUNT}
    for line in (line for line in lines if line.key == "partitionname"):
        for field, kind in fields.items():
            for name in sorted(set(items(lower(line.fields.get(field.lower(), "")))) - {"all", *names[kind]}):
                message = f"accounting has no {kind} {name}{hint(name, names[kind], findings)}"
                if field == "QOS" and is_whole:
                    findings.fault(f"{line.place}.QOS", f"{message}, and slurmctld would not start")
                else:
                    findings.warn(f"{line.place}.{field}", message)
