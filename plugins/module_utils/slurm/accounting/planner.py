# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planners of slurm_accounting and slurm_accounting_info."""

import contextlib
from functools import partial
from typing import List, NamedTuple, Optional, Set

from ...change import Plan, Step
from ...entry import Params
from ...errors import Findings, HpcError, Refused, some
from ..conf import keys
from ..conf.text import Line, setting
from . import access, controller, datatypes, declaration, export, groups, guards, model, target, transaction
from .controller import Controller
from .declaration import Declaration
from .guards import Outlook
from .model import BUILT_IN, ROOT, Objects, Ref, Scope, State
from .sacctmgr import Conf, Sacctmgr, Silent
from .table import ACCOUNT, KEYS, QOS, USER
from .transaction import Loan, Transaction

#: What a database knows before any controller has told it more.
BASIC_TRES = {"cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages"}


class Database(NamedTuple):
    client: Sacctmgr
    scope: Scope
    state: State
    controller: Controller
    has_cluster: bool
    #: Why it could not be read. The state is then that of an empty one.
    silence: Optional[Silent] = None


def read(params: Params, site: List[Line], findings: Findings, may_be_silent: bool = False) -> Database:
    found = access.read_files(params)
    try:
        client = access.connect(found, bool(params.get("for_role")))
        clusters = client.clusters()
    except Silent as silence:
        if not may_be_silent:
            raise
        state, scope = State(dict(BUILT_IN)), Scope("any", keys.NEWEST)
        return Database(Sacctmgr(Conf()), scope, state, Controller(found, site, None), True, silence)
    name = access.cluster_name(params.get("cluster"), found.lines + site, sorted(clusters), findings)
    scope = Scope(name, client.version(), tuple(sorted(clusters.keys() - {name})))
    state = client.state(scope)
    client.require_rights(state)
    if name not in clusters:
        made = {ref: {**values, **state.unused.pop(ref, {})} for ref, values in BUILT_IN.items() if ref != model.NORMAL}
        state.objects.update(made)
    return Database(client, scope, state, Controller(found, site, clusters.get(name)), name in clusters)


def info(params: Params, findings: Findings) -> Plan:
    planned, database = Plan(), read(params, [], findings)
    exported = export.options(Loan(database.scope.cluster).repaid(database.state))
    planned.result.update(cluster=database.scope.cluster, config={"slurm_accounting": exported})
    return planned


def plan(params: Params, findings: Findings) -> Plan:
    declared = groups.with_members(declaration.declare(params, findings), findings)
    findings.refuse_if_faulty()
    planned, database = Plan(), read(params, declared.site, findings, findings.check_mode)
    planned.result.update(commands=[], removed=[], reconfigured=False)
    guards.check_versions(declared, database.scope.version, findings)
    declared = _with_known_tres(declared, database, params["delete"], findings)
    if database.silence:
        return _preview(planned, database, declared, findings)
    state = database.state._replace(spelling={**declared.spelling, **database.state.spelling})
    if not params["create"]:
        _check_accounts_exist(declared, state.objects, findings)
    wanted = target.build(Loan(database.scope.cluster).repaid(state), declared, findings)
    outlook = _guard(database, wanted, declared, findings)
    _warn_of_strangers(database.client, state, wanted, findings)
    findings.refuse_if_faulty()
    _plan_steps(planned, database._replace(state=state), outlook, params["delete"])
    return planned


def plan_restore(params: Params, rows: transaction.Rows) -> Plan:
    """The way back to the former values of some objects."""
    planned, unheard = Plan(), Findings()
    declared = declaration.declare({**params, "force": True}, unheard)
    database = read(params, declared.site, unheard)
    now, former = database.state.objects, transaction.overlaid(database.state.objects, rows)
    change = Transaction(database.client, database.scope, database.state, now)
    planned.steps.append(Step("restore accounting", partial(change.restore, rows)))
    _plan_telling(planned, database, Outlook(now, former, declared, unheard))
    return planned


def _plan_telling(planned: Plan, database: Database, outlook: Outlook) -> None:
    missed = database.scope.version >= controller.MISSES_CHANGES and controller.would_miss(outlook.now, outlook.wanted)
    if missed or controller.OWED.is_set():
        database.controller.plan_reconfigure(planned, outlook)


def _plan_steps(planned: Plan, database: Database, outlook: Outlook, deleting: bool) -> None:
    client, scope, state, wanted = database.client, database.scope, database.state, outlook.wanted
    change = Transaction(client, scope, state, wanted)
    first, last = (run.commands for run in change.script)
    if not database.has_cluster:
        planned.changes.append(f"the database lacks the cluster {scope.cluster}")
        planned.steps.append(
            Step(f"add the cluster {scope.cluster}", partial(client.ask, "add", "cluster", scope.cluster))
        )
    if first:
        planned.steps.append(Step("change accounting", change.apply, change.undo))
    if last and deleting:
        planned.final.append(Step(f"delete {some(ref for ref in outlook.going if ref.kind != USER)}", change.delete))
    if not (first or last) and change.loan.marker.is_set():
        planned.forget(change.loan.marker)
    _plan_telling(planned, database, outlook)
    kept = {} if deleting else {ref: state.objects[ref] for ref in outlook.going}
    export.describe(planned, state.objects, {**wanted, **kept})
    planned.result["commands"] = [" ".join(command) for command in first + (last if deleting else [])]
    planned.result["removed"] = [str(ref) for ref in outlook.going]
    planned.facts.update({} if outlook.findings.check_mode else {"before": transaction.to_json(change.before)})


def _guard(database: Database, wanted: Objects, declared: Declaration, findings: Findings) -> Outlook:
    outlook, live = Outlook(database.state.objects, wanted, declared, findings), database.controller
    outlook.check_access(live.is_enforcing)
    outlook.check_users(live.is_enforcing)
    outlook.check_groups()
    if outlook.going:
        outlook.check_removed_qos(database.scope, live.partition_lines())
    if outlook.may_strand_jobs():
        outlook.check_jobs(live.jobs())
        if not live.settings() and not database.silence:
            findings.warn("", "slurmctld does not answer, so this change was not checked against waiting jobs")
    if live.starts_enforcing():
        outlook.check_first_enforcement(live.jobs())
    if access.uses_slurmdbd(declared.site):
        guards.check_partitions(declared.site, wanted, True, findings)
    return outlook


def check_references(declared: Declaration, findings: Findings) -> None:
    """Against an empty database. The real one may have what is missing, unless a purge would take that away."""
    found = Findings(names=findings.names)
    with contextlib.suppress(Refused):
        wanted = target.build(State(dict(BUILT_IN)), declared, found)
        Outlook(BUILT_IN, wanted, declared, found).check_access(lambda: False)
    is_whole = {"limits", "users", "accounts", "qos"} <= declared.purge and not declared.members
    (findings.faults if is_whole and ROOT in declared.wishes else findings.warnings).extend(found.faults)
    gone = {ref for ref, wish in declared.wishes.items() if wish.absent}
    known = {*BUILT_IN, *declared.wishes} - gone
    removes = any(Ref(QOS, line.fields.get("qos", "").lower()) in gone for line in declared.site)
    is_certain = access.uses_slurmdbd(declared.site) and (removes or "qos" in declared.purge)
    guards.check_partitions(declared.site, known, is_certain, findings)


def _preview(planned: Plan, database: Database, declared: Declaration, findings: Findings) -> Plan:
    """Check mode with no slurmdbd to ask. What would be a fault in an empty database may be none in the real one."""
    silence, doubts = database.silence, Findings(names=findings.names)
    findings.warn("", f"{silence}. The preview is that of an empty database")
    try:
        wanted = target.build(database.state, declared, doubts)
        _guard(database, wanted, declared, doubts)
        export.describe(planned, database.state.objects, wanted)
    except HpcError as error:
        doubts.warn("", "" if doubts.faults else str(error))
    certain = Findings(names=findings.names)
    check_references(declared, certain)
    findings.faults += certain.faults
    findings.warnings += [
        each for each in doubts.faults + doubts.warnings if each.message and each not in certain.faults
    ]
    planned.changes = ["accounting cannot be read"]
    planned.steps.append(Step("ask slurmdbd", partial(_fail, str(silence))))
    return planned


def _fail(cause: str) -> None:
    raise HpcError(cause)


def _check_accounts_exist(declared: Declaration, objects: Objects, findings: Findings) -> None:
    accounts = [ref.name for ref in model.of_kind(objects, ACCOUNT) if ref != ROOT]
    for ref in model.of_kind(declared.wishes.keys() - objects.keys(), ACCOUNT):
        if not declared.wishes[ref].absent:
            findings.fault(
                declared.place(ref), f"there is no such account{declaration.hint(ref.name, accounts, findings)}"
            )


def listed_tres(declared: Declaration) -> Set[str]:
    """Those in the limits that slurmctld will add to the database. With gres/gpu it adds two more."""
    tracked = set(datatypes.items(setting(declared.site, "accountingstoragetres").lower()))
    implied = {"gres/gpumem", "gres/gpuutil"} if "gres/gpu" in tracked else set()
    return (guards.tres_of(declared).keys() & (tracked | implied)) - BASIC_TRES


def _with_known_tres(declared: Declaration, database: Database, is_last: bool, findings: Findings) -> Declaration:
    """Only slurmctld can add a TRES to the database. A limit on one that it is about to add is left for then."""
    named = {tres: place for tres, place in guards.tres_of(declared).items() if tres not in BASIC_TRES}
    known = database.client.tres() if named and not database.silence else BASIC_TRES
    coming = listed_tres(declared) - known
    for tres in sorted(named.keys() - known - coming):
        message = f"the database has no TRES {tres}{declaration.hint(tres, known, findings)}"
        report = findings.warn if database.silence else findings.fault
        report(named[tres], f"{message}. slurmctld adds those of AccountingStorageTRES")
    if not coming:
        return declared
    if is_last and not findings.check_mode:
        findings.warn(
            "", f"the limits on {some(sorted(coming))} are not set, as slurmctld has yet to register that TRES"
        )
    wishes = {ref: wish._replace(values=_without(coming, ref, wish.values)) for ref, wish in declared.wishes.items()}
    return declared._replace(wishes=wishes)


def _without(names: Set[str], ref: model.Ref, values: model.Values) -> model.Values:
    def kept(text: str) -> str:
        return ",".join(item for item in datatypes.items(text) if item.rpartition("=")[0] not in names)

    return {key: kept(text) if KEYS[ref.kind][key].type is datatypes.TRES else text for key, text in values.items()}


def _warn_of_strangers(client: Sacctmgr, state: State, wanted: Objects, findings: Findings) -> None:
    new = [ref.name for ref in model.of_kind(wanted.keys() - state.objects.keys(), USER)]
    spelling = {name: state.spelling.get(name, name) for name in new}
    capitals = [spelt for name, spelt in spelling.items() if spelt != name and groups.is_known(spelt)]
    if capitals and "preservecase" not in client.setting("Parameters").lower():
        cure = "unless slurmdbd.conf has Parameters=PreserveCaseUser"
        findings.warn("accounts", f"Slurm stores names in lower case, so {some(capitals)} cannot submit, {cure}")
    unknown = [spelt for name, spelt in spelling.items() if not (groups.is_known(name) or spelt in capitals)]
    if unknown:
        findings.warn("accounts", f"this host has no user {some(unknown)}. Restart slurmctld once its host has them")
