# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One host's share of an upgrade of Slurm: which packages it needs, and restarting what runs an older program."""

import contextlib
import os
import re
import shutil
from functools import partial
from typing import Any, Dict, List, Mapping, Sequence

from .. import campaign_node, commands, runtime, values
from ..errors import HpcError
from ..systemd import restart, systemctl
from . import daemon, installed, login, programs, versions
from .accounting import access
from .accounting.sacctmgr import Conf, Sacctmgr
from .conf import includes
from .conf.nodes import own_names
from .conf.text import setting
from .node_state import Controller
from .slurmdbd import conf as dbd_conf
from .slurmdbd import service

Json = Dict[str, Any]
#: In Slurm's order.
DAEMONS = ("slurmdbd", "slurmctld", "slurmd", "sackd")
REFRESH_SECONDS = 600
START_SECONDS = 300
_PRIMARY = ("slurmctldhost", "controlmachine")
_SOURCE = re.compile(r"slurm(-(wlm|llnl|smd|ohpc))?(-[0-9].*)?")
_DEBS = r"${db:Status-Status} ${source:Package} ${Package} ${Version}\n"
_RPMS = r"installed %{SOURCERPM} %{NAME} %{VERSION}-%{RELEASE}\n"


def fits(version: str, wanted: str) -> bool:
    """24.11 and 24.11.5 both stand for 24.11.5-4."""
    return bool(re.match(rf"([0-9]+:)?{re.escape(wanted)}(?![0-9])", version))


def choose(held: Mapping[str, str], offered: Mapping[str, Sequence[str]], wanted: str) -> Dict[str, str]:
    """The version for each installed package that lacks it. A library's name changes, and comes with what needs it."""
    chosen = {}
    for name in (name for name, version in held.items() if not fits(version, wanted)):
        fitting = [each for each in offered.get(name, []) if fits(each, wanted)]
        if fitting:
            chosen[name] = max(fitting, key=values.version_key)
            if values.version_key(chosen[name]) < values.version_key(held[name]):
                raise HpcError(f"it has {name} {held[name]}, and there is no way back to {wanted}")
        elif not name.startswith("lib"):
            there = ", ".join(dict.fromkeys(offered.get(name, []))) or "none"
            raise HpcError(f"no repository of this host offers {name} {wanted}, but {there}")
    return chosen


def _held(is_apt: bool) -> Dict[str, str]:
    listing = commands.check(["dpkg-query", "-W", "-f", _DEBS] if is_apt else ["rpm", "-qa", "--qf", _RPMS])
    rows = re.findall(r"(?m)^installed (\S+) (\S+) (\S+)$", listing)
    return {name: version for source, name, version in rows if _SOURCE.fullmatch(source)}


def _offered(is_apt: bool, names: Sequence[str]) -> Dict[str, List[str]]:
    if is_apt:
        commands.run(["apt-get", "update"], seconds=REFRESH_SECONDS)
        argv = ["apt-cache", "madison"]
    else:
        argv = ["dnf", "--quiet", "--refresh", "repoquery", "--queryformat", "%{name} | %{version}-%{release} |\n"]
    return values.grouped(re.findall(r"(?m)^ *(\S+) \| +(\S+) \|", commands.check([*argv, *names], REFRESH_SECONDS)))


def packages(request: Json) -> Json:
    """The ``names`` for the package ``manager``, which are none once the host has the ``version``."""
    is_apt, wanted = os.path.exists("/etc/debian_version"), request["version"]
    held = _held(is_apt)
    if not held:
        raise HpcError("Slurm is not installed from packages here. Upgrade it in maintenance_role, with no version")
    lacking = [name for name, version in held.items() if not (fits(version, wanted) or name.startswith("lib"))]
    chosen = choose(held, _offered(is_apt, list(held)), wanted) if lacking else {}
    names = [f"{name}{'=' if is_apt else '-'}{version}" for name, version in sorted(chosen.items())]
    return {"manager": "apt" if is_apt else "dnf5" if commands.find("dnf5") else "dnf", "names": names}


def _is_stale(name: str) -> bool:
    """Whether a daemon runs a program that has been replaced, or has not come back from its restart."""
    unit = systemctl.state(f"{name}.service")
    with contextlib.suppress(OSError):
        if unit.main_pid and os.readlink(f"/proc/{unit.main_pid}/exe").endswith(" (deleted)"):
            return True
    return restart.owed(unit.name).is_set()


def survey(request: Json) -> Json:
    """Nothing is changed. What stands in the way is the ``obstacle``, as a jump is the better thing to tell."""
    release = installed.version() or service.installed_version()
    answer: Json = {"release": release and versions.name(release), "stale": list(filter(_is_stale, DAEMONS))}
    answer.update(names=[], obstacle="", nodes={})
    try:
        campaign_node.check_user(request["user"])
        answer.update(packages(request))
    except HpcError as error:
        answer["obstacle"] = str(error)
    if answer["names"] and service.is_foreign(dbd_conf.path_beside(request["conf"])):
        answer["obstacle"] = "its slurmdbd was not set up by this collection, and would get no dump. Adopt it first"
    lines = includes.load(request["conf"])
    primary = next((line.value.partition("(")[0] for line in lines if line.key in _PRIMARY), "")
    answer["is_primary"] = primary in own_names()
    if access.uses_slurmdbd(lines):
        answer["slurmdbd"] = ""
        with contextlib.suppress(HpcError):
            answer["slurmdbd"] = Sacctmgr(Conf(request["conf"])).setting("SLURMDBD_VERSION")
    with contextlib.suppress(HpcError):
        nodes = Controller(request["conf"]).nodes() if systemctl.state("slurmctld.service").active else {}
        releases = {name: versions.parse(node.version) for name, node in nodes.items()}
        answer["nodes"] = values.grouped((versions.name(each), name) for name, each in releases.items() if each)
    return answer


def finish(request: Json) -> Json:
    """Restart each daemon that runs an older program. The slurmdbd role has seen to its own."""
    conf = next(filter(os.path.isfile, [request["conf"], *programs.CONFIGURATIONS]), request["conf"])
    watches = {
        "slurmctld": daemon.watch(partial(programs.ping_slurmctld, conf, own_names()), START_SECONDS),
        "slurmd": daemon.watch(partial(programs.ping_slurmd, conf), START_SECONDS),
        "sackd": login.watch(conf, START_SECONDS),
    }
    with runtime.lock():
        stale = list(filter(_is_stale, watches))
        for name in stale:
            owed = restart.owed(f"{name}.service")
            owed.set()
            if name == "slurmctld":
                _keep_state(setting(includes.load(conf), "statesavelocation"), request["version"])
            restart.start(f"{name}.service", watches[name])
            owed.clear()
    return {"restarted": stale}


def _keep_state(directory: str, version: str) -> None:
    """The new controller converts its state, and no older one reads that."""
    copy = os.path.join(runtime.state_directory(), f"slurmctld-state-before-{version}")
    systemctl.do("stop", "slurmctld.service", seconds=START_SECONDS)
    if directory and not os.path.exists(copy):
        os.makedirs(runtime.state_directory(), 0o700, exist_ok=True)
        shutil.rmtree(f"{copy}.part", ignore_errors=True)
        commands.check(["cp", "-a", f"{directory}/.", f"{copy}.part"], REFRESH_SECONDS)
        os.rename(f"{copy}.part", copy)


def check_node(request: Json) -> Json:
    """Slurm would show such a node as sound, and with its former version, while no job starts there."""
    own, theirs = installed.version(), versions.parse(request["controller"])
    if own and theirs and (own > theirs or not versions.reaches(theirs, own)):
        fault = "newer than" if own > theirs else "too old for"
        raise HpcError(f"its slurmd is {versions.name(own)}, {fault} the controller's {versions.name(theirs)}")
    return {}
