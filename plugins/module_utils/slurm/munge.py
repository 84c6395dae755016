# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""munge's key and daemon."""

import os
from typing import Any, Dict, Mapping, Optional

from .. import commands, files, roles, values
from ..change import Plan
from ..entry import FOR_ROLE, Params
from ..errors import Findings
from ..systemd import systemctl
from ..systemd.restart import Watch
from ..systemd.unit import Unit
from . import auth, installed, live, programs
from .conf import includes, render

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **FOR_ROLE,
    "key": {"type": "str", "no_log": True},
    "force": {"type": "bool", "default": False},
}
KEY_PATH = "/etc/munge/munge.key"


def declare(params: Mapping[str, Any], findings: Findings) -> Optional[bytes]:
    """The key's bytes, or None if none is given. No message shows any part of it."""
    if not values.clean_text(str(params["key"] or "")).strip():
        findings.warn("key", "none is given, so each host keeps its own; Slurm works only if they are all the same")
    return auth.decode(params["key"], "key", KEY_PATH, findings)


def is_wanted(key: Any, config: Any) -> bool:
    """Whether the playbooks give a host munge. ``config`` is its ``slurm_config``."""
    return bool(key) or not isinstance(config, Mapping) or auth.uses_munge(render.settings(config, "", Findings()))


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    key = declare(params, findings)
    findings.refuse_if_faulty()
    unit = Unit(planned, "munge", findings)
    current = files.read(os.path.realpath(KEY_PATH))
    if key is None and current is None:
        findings.missing("key", f"none is given, and this host has no {KEY_PATH}")
    elif key is not None:
        owner = values.user_id("munge", "key", findings), values.group_id("munge", "key", findings)
        files.plan_path(planned, KEY_PATH, files.Entry(files.FILE, key, 0o400, *owner), "key", findings, files.hide)
    new_key = key is not None and (current is None or current.content != key)
    if new_key and current and not params["force"]:
        _guard_key_in_use(findings)
    outcome = unit.keep_running(new_key, watch=WATCH)
    planned.result["restarted"] = outcome.restarted
    return planned


def _guard_key_in_use(findings: Findings) -> None:
    """No host can tell a planned new key from a wrong one. Check mode only warns, so that drift is reported."""
    daemons = [role.daemon for role in roles.ROLES.values() if role.needs_munge and role.daemon]
    states = {name: systemctl.state(f"{name}.service") for name in daemons}
    running = [name for name in daemons if states[name].active]
    # A login node may run no daemon at all.
    if not (running or any(state.enabled for state in states.values())) and _commands_work():
        running = ["Slurm"]
    if running:
        findings.missing(
            "munge_key",
            f"is not the key that {running[0]} is using here, and would cut this host off from all that keep that one."
            " Give the cluster's key. To change it on every host, or to fix this one, set munge_force",
        )


def _commands_work() -> bool:
    paths = filter(os.path.isfile, (installed.default_conf(), *programs.CONFIGURATIONS))
    return any(live.settings(path, includes.load(path)) for path in list(paths)[:1])


def _round_trip() -> Optional[str]:
    output = commands.run([commands.find("munge") or "munge", "--no-input"])
    if output.rc == 0:
        output = commands.run([commands.find("unmunge") or "unmunge"], stdin=output.stdout)
    return output.words if output.rc else None


WATCH = Watch(ready=_round_trip, seconds=30, settle=0)
