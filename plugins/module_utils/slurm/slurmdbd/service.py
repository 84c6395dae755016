# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The accounting daemon: its file, its database, and having it answer."""

import contextlib
import os
import tempfile
from functools import partial
from typing import Any, Dict, List, NamedTuple, Optional

from ... import commands, files, values
from ...change import Plan, Step
from ...entry import FOR_ROLE, Params
from ...errors import Findings, HpcError
from ...systemd import restart, sections, systemctl
from ...systemd.restart import Watch
from ...systemd.unit import Unit
from .. import auth, daemon, installed, programs, versions
from ..accounting import access
from ..conf import compare, includes, nodes, text
from ..conf.declaration import SERVICE_ARGUMENTS
from ..conf.keys import Version
from ..conf.plan import COPY
from ..conf.text import Line, setting
from . import conf, database, mariadb
from .database import Database
from .upgrade import Record, Start

UNIT = "slurmdbd.service"
INFO_ARGUMENTS: Dict[str, Dict[str, Any]] = {"path": {"type": "path"}}
ARGUMENTS: Dict[str, Dict[str, Any]] = {
    "path": SERVICE_ARGUMENTS["path"],
    **FOR_ROLE,
    "config": {"type": "dict"},
    "slurm_config": {"type": "dict"},
    **{name: SERVICE_ARGUMENTS[name] for name in ("prefix", "key", "key_force")},
    "manage_database": {"type": "bool", "default": True},
    "database_config": {"type": "dict"},
    "dump_dir": {"type": "path", "default": "/var/backups/slurmdbd"},
    "adopt": {"type": "bool", "default": False},
    "force": {"type": "bool", "default": False},
    "wait": {"type": "int", "default": 60},
}
LONGEST_WAIT = 24 * 3600
#: An older slurmdbd opens its database as root, whom MariaDB's socket would not take for SlurmUser.
DROPS_ROOT_FIRST = (22, 5)
FOREIGN = "slurmdbd was not set up by this collection, and is left alone. To have it managed, run the playbook adopt"


class Declaration(NamedTuple):
    path: str
    lines: List[Line]
    server: Dict[str, Any]
    keys: List[auth.Key]


def declare(params: Params, findings: Findings) -> Declaration:
    values.seconds(params, "wait", findings, most=LONGEST_WAIT)
    values.absolute_path(params["dump_dir"], "dump_dir", findings)
    lines = conf.declare(params, findings)
    named, local = Database(lines), f"while {findings.name('manage_database')} is true"
    if params["manage_database"] and named.host != "localhost":
        findings.fault("config.StorageHost", f"must be localhost {local}. Switch that off for your own database")
    if params["manage_database"] and not named.password and named.user != setting(lines, "slurmuser", "root"):
        findings.fault("config.StorageUser", f"must be SlurmUser {local}, unless StoragePass is given")
    if params["manage_database"] and named.password and named.user == "root":
        findings.fault("config.StorageUser", f"cannot be root {local}, as its password would be replaced")
    path = conf.path_beside(values.absolute_path(params["path"], "path", findings))
    if params["prefix"]:
        values.absolute_path(params["prefix"], "prefix", findings)
    return Declaration(path, lines, mariadb.declare(params, findings), auth.declare(params, path, lines, findings))


def is_foreign(path: str) -> bool:
    """Whether something else has set up a slurmdbd here. ``path`` is slurmdbd.conf's."""
    if os.path.exists(path):
        content = includes.read_text(path)
        # The Red Hat family's package brings an example under that name.
        return not conf.is_ours(content) and not (_is_as_packaged(path) and not systemctl.state(UNIT).active)
    return systemctl.state(UNIT).active and not Record.load().version


def _is_as_packaged(path: str) -> bool:
    rpm = commands.find("rpm")
    owned = rpm and commands.run([rpm, "-qf", path]).rc == 0
    return bool(rpm and owned and path not in commands.run([rpm, "-Vf", path]).stdout)


def info(params: Params, _findings: Findings) -> Plan:
    planned, path = Plan(), conf.path_beside(access.read_files(params).path)
    lines = includes.load(path)
    given = {conf.KEYS.get(line.key, line.key): line.value for line in lines if line.key != "storagepass"}
    # The role would fill these in. An empty one keeps Slurm's own default.
    unset = [name for name in ("LogFile", "StorageUser", *conf.FROM_SLURM_CONF) if name not in given]
    config: Dict[str, Optional[str]] = {**given, **dict.fromkeys(unset)}
    foreign = is_foreign(path)
    own_database = os.path.exists(mariadb.path())
    variables = {"slurmdbd_config": config, "slurmdbd_manage_database": own_database}
    variables.update({"slurmdbd_database_config": mariadb.as_given()} if own_database else {})
    variables.update({"slurmdbd_adopt": True, "slurmdbd_manage_packages": False} if foreign else {})
    notes = ["StoragePass is left out, and stays as it is on the host"] if setting(lines, "storagepass") else []
    notes += [f"slurmdbd runs, but there is no {path}. Give slurm_conf_path"] if foreign and not lines else []
    planned.result.update(foreign=foreign, config=variables if lines else {}, notes=notes)
    return planned


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    planned.result.update(restarted=False, foreign=False)
    if not params["adopt"] and is_foreign(conf.path_beside(params["path"])):
        findings.warn("", FOREIGN)
        planned.result["foreign"] = planned.facts["foreign"] = True
        return planned
    path, lines, server, keys = declare(params, findings)
    programs.use_prefix(params["prefix"], findings)
    findings.refuse_if_faulty()
    old = includes.load(path)
    if not (params["manage_database"] or conf.names_password(params)):
        lines += [
            line._replace(text=f"StoragePass={text.quote(line.value)}") for line in old if line.key == "storagepass"
        ]
    whole = includes.follow(lines, path, findings)
    _check_fit(whole, findings)
    unit = Unit(planned, UNIT, findings, "packages")
    is_up = not params["manage_database"] or mariadb.plan_server(planned, server, params["wait"], findings)
    admitted = not params["manage_database"] or mariadb.plan_account(planned, Database(whole), is_up)
    changed = _plan_files(unit, path, lines, whole) and bool(compare.changed_keys(old, whole))
    new_key = bool(auth.plan_keys(unit, keys, old, whole, params["key_force"]))
    findings.refuse_if_faulty()
    _plan_daemon(unit, params, old, whole, changed or new_key or not admitted, is_up)
    planned.facts.update(running=unit.state.active, configured=bool(old))
    return planned


def _is_backup(lines: List[Line]) -> bool:
    return setting(lines, "dbdhost", "localhost") not in nodes.own_names()


def _check_fit(lines: List[Line], findings: Findings) -> None:
    """slurmdbd dies of these, though its own check passes them."""
    if _is_backup(lines) and setting(lines, "dbdbackuphost") not in nodes.own_names():
        own = ", ".join(sorted(nodes.own_names()))
        findings.fault("config.DbdHost", f"is {setting(lines, 'dbdhost')}, but must be a name of this host: {own}")
    plugins = installed.plugins(setting(lines, "plugindir")) if programs.find("slurmdbd") else {}
    for line in (line for line in lines if line.key in ("authtype", "authalttypes", "storagetype") and plugins):
        for name in (name for name in line.value.split(",") if name.replace("/", "_") not in plugins):
            findings.fault(line.place, f"the plugin {name} is not installed here")


def _plan_files(unit: Unit, path: str, lines: List[Line], whole: List[Line]) -> bool:
    planned, findings = unit.plan, unit.findings
    uid = values.user_id(setting(whole, "slurmuser", "root"), "config.SlurmUser", findings)
    gid, current = values.primary_group(uid), files.read(os.path.realpath(path))
    wanted = files.Entry(files.FILE, (text.HEADER + text.join(lines)).encode(), 0o600, uid, gid)
    if current and not conf.is_ours(includes.read_text(path)) and not os.path.lexists(path + COPY):
        files.plan_path(planned, path + COPY, current._replace(mode=0o600), "path", findings, files.hide)
    daemon.plan_log_directory(planned, setting(whole, "logfile"), uid, gid, findings)
    archive = setting(whole, "archivedir")
    if archive.startswith("/") and not os.path.isdir(archive):
        daemon.plan_directory(planned, archive, files.Entry(files.DIRECTORY, b"", 0o700, uid, gid), archive, findings)
    changed = files.plan_path(planned, path, wanted, "path", findings, conf.mask)
    if changed and programs.find("slurmdbd") and not (findings.faults or findings.absent):
        _judge([line for line in whole if line.key != "archivedir" or os.path.isdir(archive)], wanted, findings)
    return changed


def _judge(lines: List[Line], entry: files.Entry, findings: Findings) -> None:
    """Ask slurmdbd's own parser. It may quote a part of any line, so it is not shown the password."""
    shown = text.join([line for line in lines if line.key != "storagepass"])
    with tempfile.TemporaryDirectory() as directory:
        files.put(os.path.join(directory, conf.NAME), entry._replace(content=shown.encode()))
        output = commands.run([programs.program("slurmdbd"), "-V"], env={"SLURM_CONF": f"{directory}/slurm.conf"})
    if output.rc != 0:
        said = "; ".join(line.partition(": ")[2] for line in output.words.replace(f"{directory}/", "").splitlines())
        findings.fault("config", f"slurmdbd refuses it: {said}")


def _ping(path: str) -> None:
    """It goes by the file as it is now, which after an undo is the former one. A backup does not listen."""
    lines = includes.load(path)
    if not _is_backup(lines):
        access.to_own_slurmdbd(lines).clusters()


def watch(path: str, lines: List[Line], seconds: float) -> Watch:
    logs = [line._replace(key="slurmdbdlogfile") for line in lines if line.key == "logfile"]
    return daemon.watch(partial(_ping, path), seconds, logs)._replace(settle=3 if _is_backup(lines) else 0)


def start_again(ready: Watch) -> None:
    restart.start(UNIT, ready)
    restart.owed(UNIT).clear()


def installed_version() -> Optional[Version]:
    """slurmdbd tells it only with a sound file of its own."""
    program = programs.find("slurmdbd")
    if not program:
        return None
    with tempfile.TemporaryDirectory() as directory:
        least = f"DbdHost=localhost\nStorageType={conf.DEFAULTS['StorageType']}\n".encode()
        files.put(os.path.join(directory, conf.NAME), files.Entry(files.FILE, least, 0o600))
        return versions.parse(commands.run([program, "-V"], env={"SLURM_CONF": f"{directory}/slurm.conf"}).stdout)


def _last_version(record: Record, named: Database, old: List[Line], answers: bool) -> Optional[Version]:
    if record.database == str(named):
        return versions.parse(record.version)
    with contextlib.suppress(HpcError):
        if answers and str(Database(old)) == str(named):
            return versions.parse(access.to_own_slurmdbd(old).setting("SLURMDBD_VERSION"))
    return None


def _plan_daemon(unit: Unit, params: Params, old: List[Line], new: List[Line], changed: bool, is_up: bool) -> None:
    planned, findings, named, record = unit.plan, unit.findings, Database(new), Record.load()
    path = conf.path_beside(params["path"])
    version, ready = installed_version(), watch(path, old + new, params["wait"])
    answers = bool(unit.state.active and old and not programs.why_silent(partial(_ping, path)))
    if not version:
        unit.keep_running()
        return
    if record.converting and unit.state.active and not answers:
        _plan_wait(planned, record, ready)
        return
    last = _last_version(record, named, old, answers)
    former = Database(old) if old and str(Database(old)) != str(named) else None
    start = Start(named, former, version, last, params["force"], params["dump_dir"])
    converts = bool(record.converting or (last and last != version))
    if changed or converts or not answers or not record.version:
        converts = _plan_start(unit, start, params["manage_database"], is_up) or converts
    gate = {"ExecStartPre": versions.gate(programs.program("slurmdbd"), version)}
    user = {} if named.password or version >= DROPS_ROOT_FIRST else {"User": setting(new, "slurmuser", "root")}
    unit.drop_in("batchyard", sections.render({"Service": {**daemon.RETRY, **gate, **user}}, "unit", findings))
    silent = "slurmdbd does not answer" if unit.state.active and not answers else ""
    done = unit.keep_running(changed or converts, silent, ready, undo=not converts)
    daemon.announce(planned, "slurmdbd", done.restarted)
    planned.facts["converts"] = converts
    if converts or record != Record(str(named), versions.name(version)):
        planned.final.append(
            Step(f"write {record.path()}", Record(str(named), versions.name(version)).save, quiet=True)
        )


def _plan_start(unit: Unit, start: Start, is_local: bool, is_up: bool) -> bool:
    """Say whether the start is known to convert the database."""
    findings, converts = unit.findings, False
    if not database.client():
        cure = "Install MariaDB's client"
        if start.last and start.last != start.installed:
            findings.missing("", f"the database cannot be dumped before its upgrade. {cure}")
        findings.warn("", f"the database cannot be checked. {cure}")
        return False
    try:
        converts = is_up and start.check(start.database.contents(as_administrator=is_local), findings)
    except HpcError as error:
        findings.missing("config", f"cannot use the database {start.database}: {error}")
    if converts:
        unit.plan.changes.append(f"the database needs a dump, and its upgrade to {versions.name(start.installed)}")
    start.plan(unit.plan, findings)
    return converts


def _plan_wait(planned: Plan, record: Record, ready: Watch) -> None:
    """A restart would cut the conversion short."""

    def wait() -> None:
        restart.await_ready(UNIT, ready)
        restart.owed(UNIT).clear()
        record._replace(converting="").save()

    planned.changes.append("slurmdbd is still converting its database")
    planned.final.append(Step(f"see slurmdbd end its conversion, of which {record.converting} is the dump", wait))
