# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A MariaDB on slurmdbd's own host: its settings, its service, and Slurm's database and user in it."""

import contextlib
import os
import re
from functools import partial
from typing import Any, Dict, Mapping

from ... import files
from ...change import Plan, Step
from ...errors import Findings, HpcError
from ...systemd.restart import Watch
from ...systemd.unit import Unit
from .. import programs
from ..conf.includes import read_text
from ..conf.text import HEADER
from . import database
from .database import Database, literal

UNIT, PACKAGE = "mariadb.service", "mariadb-server"
#: In MB. Slurm asks for the most, which a small host cannot spare.
LEAST_POOL, MOST_POOL = 128, 4096


def path() -> str:
    directory = "/etc/mysql/mariadb.conf.d" if os.path.exists("/etc/debian_version") else "/etc/my.cnf.d"
    return f"{directory}/90-slurm.cnf"


def declare(params: Mapping[str, Any], findings: Findings) -> Dict[str, Any]:
    given = {}
    for name, value in (params.get("database_config") or {}).items():
        key = str(name).strip().lower().replace("-", "_")
        text = {True: "ON", False: "OFF"}[value] if isinstance(value, bool) else value
        if not re.fullmatch(r"[a-z][a-z0-9_]*", key) or not re.fullmatch(r"[\w/.:,*+=@ -]+", str(text)):
            findings.fault(f"database_config.{name}", "expected one of MariaDB's settings, with a plain value")
        given[key] = text
    return given


def text_of(given: Mapping[str, Any], memory: int) -> str:
    """``memory`` is the host's, in MB. The pool is a power of two, so that a few MB more or less restart nothing."""
    pool = min(MOST_POOL, max(LEAST_POOL, 1 << (memory // 3).bit_length() >> 1))
    settings = {
        "innodb_buffer_pool_size": f"{pool}M",
        "innodb_log_file_size": f"{pool // 4}M",
        "innodb_lock_wait_timeout": 900,
        # With it, a conflict between two writers stops slurmdbd. Older servers lack it.
        "loose_innodb_snapshot_isolation": "OFF",
        **given,
    }
    lines = (f"{key}={value}\n" for key, value in sorted(settings.items()) if value is not None)
    return f"{HEADER}[mysqld]\n{''.join(lines)}"


def _memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20


def as_given() -> Dict[str, Any]:
    """The ``database_config`` that gives this host's file."""
    usual, held = (dict(re.findall(r"(?m)^(\w+)=(.*)$", each)) for each in (text_of({}, _memory()), read_text(path())))
    return {key: held.get(key) for key in {**usual, **held} if held.get(key) != usual.get(key)}


def watch(seconds: float) -> Watch:
    return Watch(partial(programs.why_silent, partial(database.as_root, "SELECT 1")), seconds, settle=0)


def plan_server(plan: Plan, given: Mapping[str, Any], seconds: float, findings: Findings) -> bool:
    """Say whether it runs already."""
    unit = Unit(plan, UNIT, findings, "manage_database")
    wanted = files.Entry(files.FILE, text_of(given, _memory()).encode(), 0o644)
    changed = files.plan_path(plan, path(), wanted, "database_config", findings)
    if unit.keep_running(changed, watch=watch(seconds)).restarted:
        plan.changes.append("MariaDB needs a restart")
    return unit.state.active


def plan_account(plan: Plan, wanted: Database, is_up: bool) -> bool:
    """Say whether slurmdbd can use the database already. The undo takes back only a change of its login."""
    with contextlib.suppress(HpcError):
        if is_up and wanted.contents().exists:
            return True
    plan.changes.append(f"MariaDB lacks the database {wanted.name}, or does not admit {wanted.user} to it")
    account, former = f"{literal(wanted.user)}@localhost", {}
    method = f"BY {literal(wanted.password)}" if wanted.password else "VIA unix_socket"
    # In a grant, _ would stand for any character.
    pattern = wanted.name.replace("_", "\\_")

    def admit() -> None:
        if database.as_root(f"SELECT 1 FROM mysql.user WHERE user = {literal(wanted.user)} AND host = 'localhost'"):
            former["login"] = database.as_root(f"SHOW CREATE USER {account}").replace("CREATE USER", "ALTER USER", 1)
        statements = (
            f"CREATE DATABASE IF NOT EXISTS `{wanted.name}`; CREATE USER IF NOT EXISTS {account} IDENTIFIED {method};"
            f" ALTER USER {account} IDENTIFIED {method}; GRANT ALL ON `{pattern}`.* TO {account};"
        )
        database.as_root(statements, wanted.password)

    def take_back() -> None:
        if former:
            database.as_root(former["login"])

    plan.steps.append(Step(f"make the database {wanted.name} for {wanted.user}", admit, take_back))
    return False
