# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of slurm_info: where a host's Slurm has its files, and what its daemons and keys add to them."""

import base64
import contextlib
import os
import re
from typing import Any, Dict, List, NamedTuple

from ... import values
from ...change import Plan
from ...entry import Params
from ...errors import Findings, HpcError
from ...systemd import systemctl
from .. import auth, daemon_options, installed, live, munge, processes, programs, slurmd_options, versions
from ..conf import includes, nodes, table, text
from ..conf.text import Line, setting
from ..fetched import FETCHED
from . import beside, scripts, variables
from .found import Found

#: Each role's daemon, and who it is to the table of files.
ROLES = {
    "slurmctld": ("slurmctld", table.CONTROLLER),
    "slurmd": ("slurmd", table.NODE),
    "slurm_login": ("sackd", table.CLIENT),
}
ARGUMENTS: Dict[str, Dict[str, Any]] = {
    "roles": {"type": "list", "elements": "str", "choices": list(ROLES)},
    "path": {"type": "path"},
    "prefix": {"type": "path"},
    "secrets": {"type": "bool", "default": False, "no_log": False},
}
USUAL_PATH = "/etc/slurm/slurm.conf"
DEBIANS_UID = 64030


class Daemon(NamedTuple):
    state: systemctl.State
    #: Its command line, and the slurm.conf that it has or would have on this host.
    arguments: str
    path: str

    @property
    def is_configless(self) -> bool:
        return bool(slurmd_options.server(self.arguments)) or (
            os.path.isfile(FETCHED) and not os.path.isfile(self.path)
        )


def plan(params: Params, findings: Findings) -> Plan:
    programs.use_prefix(params["prefix"], findings)
    findings.refuse_if_faulty()
    states = {role: systemctl.state(f"{name}.service") for role, (name, _who) in ROLES.items()}
    roles = params["roles"] or [role for role in ROLES if states[role].active] or ["slurm_login"]
    daemons = {role: _daemon(states[role], params["path"]) for role in ROLES if role in roles}
    role, first = next(iter(daemons.items()))
    fetched = role != "slurmctld" and first.is_configless
    path, version = FETCHED if fetched else first.path, installed.version()
    if not (version and os.path.isfile(path)):
        raise HpcError(f"there is no {path}" if version else "Slurm is not installed; if it is, give its prefix")
    texts, lines = beside.conf_texts(path), includes.load(path)
    written = variables.of_conf(path, texts, version)
    beside.add_text(written, path, lines, ROLES[role][1])
    found = Found(written, params["secrets"])
    beside.add_access(found, os.path.dirname(path))
    _add_host(found, first.path, lines)
    _add_secrets(found, first.path, lines, role == "slurmctld")
    if role == "slurmctld":
        scripts.add_controller(found, lines)
        _note_what_runs(found, path, lines)
    if "slurmd" in daemons:
        scripts.add_node(found, lines, os.path.dirname(first.path))
        _add_slurmd(found, daemons["slurmd"])
    for each in {"slurmd", role}.intersection(daemons) - {"slurmctld"}:
        _add_fetching(found, each, daemons[each], lines)
    if not fetched:
        beside.note_the_rest(found, path, lines, tuple(texts))
    planned = Plan()
    planned.result.update(found.result(), version=versions.name(version), fetched=fetched)
    return planned


def _daemon(state: systemctl.State, given: str) -> Daemon:
    arguments = daemon_options.in_force(state) if state.installed else ""
    environment = dict(each.partition("=")[::2] for each in processes.environment(state.main_pid))
    by_variable = "" if slurmd_options.server(arguments) else environment.get("SLURM_CONF", "")
    told = given or slurmd_options.conf_file(arguments) or (by_variable if "/conf-cache/" not in by_variable else "")
    return Daemon(state, arguments, told or installed.default_conf() or USUAL_PATH)


def _add_host(found: Found, path: str, lines: List[Line]) -> None:
    prefix = os.path.dirname(os.path.dirname(programs.find("scontrol") or "/usr/bin/scontrol"))
    uid = values.user_id(setting(lines, "slurmuser", "root"), "", Findings())
    stated = {
        "slurm_conf_path": path != USUAL_PATH and path,
        "slurm_prefix": prefix not in ("/", "/usr") and prefix,
        "slurm_user_id": uid != DEBIANS_UID and uid,
    }
    found.variables.update((name, value) for name, value in stated.items() if value)
    if os.path.islink(path):
        found.notes.append(f"{path} is a link to {os.readlink(path)}, and site will put a file in its place")


def _add_secrets(found: Found, path: str, lines: List[Line], is_controller: bool) -> None:
    paths = {
        "munge_key": munge.KEY_PATH if auth.uses_munge(lines) else "",
        "slurm_key": auth.key_path(path) if auth.uses_slurm_key(lines) else "",
        "slurm_jwt_key": auth.jwt_key_path(lines) if is_controller else "",
    }
    for name in (name for name in paths if os.path.isfile(paths[name])):
        with open(paths[name], "rb") as handle:
            found.variables[name] = base64.b64encode(handle.read()).decode()
        found.mark_secret([name])
    config = found.variables["slurm_config"]
    # For munge, such a password is the path of its socket.
    settings = {name: f"{name}={value}" for name, value in config.items() if not str(value).startswith("/")}
    for name in (name for name, line in settings.items() if text.without_secrets(line) != line):
        found.mark_secret(["slurm_config", name])


def _note_what_runs(found: Found, path: str, lines: List[Line]) -> None:
    held = live.settings(path, lines)
    if live.has_other_text(held):
        found.notes.append(f"slurmctld runs on older settings than {path} has, and site will load the file's")
    with contextlib.suppress(HpcError):
        by_hand = set(programs.partition_states(path) if held else ()) - set(text.values(lines, "partitionname"))
        found.notes += [
            f"the partition {name} was made by hand; add it to slurm_partitions" for name in sorted(by_hand)
        ]


def _add_fetching(found: Found, role: str, daemon: Daemon, lines: List[Line]) -> None:
    by_default = role == "slurmd" and found.variables.get("slurm_enable_configless", True)
    if daemon.is_configless != by_default:
        found.variables[f"{role}_configless"] = daemon.is_configless
    server = slurmd_options.server(daemon.arguments)
    if server not in ("", slurmd_options.default_server(lines)):
        found.variables[f"{role}_conf_server"] = server
    is_left_over = daemon.is_configless and os.path.isfile(daemon.path)
    # On a shared file system, that file may be the controller's own.
    is_local = is_left_over and os.stat(daemon.path).st_dev == os.stat("/etc/passwd").st_dev
    if is_local and not nodes.own_names() & set(nodes.controllers(lines)):
        found.variables[f"{role}_set_aside_conf"] = True


def _add_slurmd(found: Found, daemon: Daemon) -> None:
    options = slurmd_options.wanted(includes.read_text(daemon_options.path(daemon.state)), "", None)
    refused = Findings()
    slurmd_options.check(options, "", refused)
    # Options that the role would not take stay on the host.
    if options and not refused.faults:
        found.variables["slurmd_options"] = options
    unit_file = daemon.state.get("FragmentPath")
    limits = _limits([unit_file, *daemon.state.drop_ins])
    if limits != _limits([] if unit_file.startswith("/etc/") else [unit_file]):
        found.variables["slurmd_limits"] = limits


def _limits(paths: List[str]) -> Dict[str, Any]:
    pairs = re.findall(r"(?m)^\s*(Limit\w+)\s*=\s*(\S+)", "\n".join(map(includes.read_text, paths)))
    return {key: int(value) if value.isdigit() else value for key, value in pairs}
