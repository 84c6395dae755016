# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plugins, programs and second files that Slurm's settings need on a host."""

import glob
import os
import re
import stat
from fnmatch import fnmatchcase
from typing import Collection, Dict, Iterator, List, NamedTuple, Optional, Set, Tuple

from ..errors import Finding, suggestion
from . import installed
from .conf import keys
from .conf.text import Line, setting, state_location

#: Who needs a thing. JOB is for what only srun and a job's steps load.
ANY, CONTROLLER, NODE, JOB = "any", "controller", "node", "job"

#: Each key of slurm.conf and cgroup.conf that names plugins: their family, and who loads them.
PLUGINS = {
    "accountingstoragetype": ("accounting_storage", ANY),
    "acctgatherenergytype": ("acct_gather_energy", ANY),
    "acctgatherfilesystemtype": ("acct_gather_filesystem", ANY),
    "acctgatherinfinibandtype": ("acct_gather_interconnect", ANY),
    "acctgatherinterconnecttype": ("acct_gather_interconnect", ANY),
    "acctgatherprofiletype": ("acct_gather_profile", ANY),
    "authalttypes": ("auth", CONTROLLER),
    "authtype": ("auth", ANY),
    "burstbuffertype": ("burst_buffer", CONTROLLER),
    "certgentype": ("certgen", ANY),
    "certmgrtype": ("certmgr", ANY),
    "cgroupplugin": ("cgroup", NODE),
    "clifilterplugins": ("cli_filter", ANY),
    "corespecplugin": ("core_spec", NODE),
    "credtype": ("cred", ANY),
    "cryptotype": ("cred", ANY),
    "extsensorstype": ("ext_sensors", CONTROLLER),
    "hashplugin": ("hash", ANY),
    "httpparsertype": ("http_parser", CONTROLLER),
    "jobacctgathertype": ("jobacct_gather", ANY),
    "jobcomptype": ("jobcomp", CONTROLLER),
    "jobcontainertype": ("job_container", NODE),
    "jobsubmitplugins": ("job_submit", CONTROLLER),
    "launchtype": ("launch", JOB),
    "mcsplugin": ("mcs", CONTROLLER),
    "metricstype": ("metrics", CONTROLLER),
    "mpidefault": ("mpi", JOB),
    "namespacetype": ("namespace", NODE),
    "nodefeaturesplugins": ("node_features", ANY),
    "powerplugin": ("power", CONTROLLER),
    "preempttype": ("preempt", CONTROLLER),
    "prepplugins": ("prep", ANY),
    "prioritysitefactorplugin": ("site_factor", CONTROLLER),
    "prioritytype": ("priority", ANY),
    "proctracktype": ("proctrack", ANY),
    "routeplugin": ("route", ANY),
    "schedulertype": ("sched", ANY),
    "selecttype": ("select", ANY),
    "slurmctldplugstack": ("slurmctld", CONTROLLER),
    "switchtype": ("switch", ANY),
    "taskplugin": ("task", ANY),
    "tlstype": ("tls", ANY),
    "topologyplugin": ("topology", ANY),
    "urlparsertype": ("url_parser", CONTROLLER),
}
#: A Slurm that no longer has one of these families ignores the key.
_RETIRED = ("core_spec", "ext_sensors", "job_container", "launch", "power", "route", "slurmctld")
#: Values that Slurm takes with no plugin of that name.
_BUILT_IN = re.compile(r"(?i).*/none|mpi/openmpi|topology/default|cred/slurm|cgroup/autodetect|acct_gather_energy/rsmi")
#: Here a name must have its family before it.
_WITH_FAMILY = ("proctracktype", "selecttype")
_OLD_FAMILIES = {"crypto": "cred", "acct_gather_infiniband": "acct_gather_interconnect"}
#: The first version that has CgroupPlugin=disabled.
_NO_CGROUPS = (24, 5)
#: The first version that dies of a key which others can read.
_PRIVATE_KEYS = (23, 11)


class Second(NamedTuple):
    """Where the value of ``key`` has ``pattern``, one of ``names`` must be there, by default beside slurm.conf."""

    key: str
    pattern: str
    names: Tuple[str, ...]
    who: str
    #: Whether the controller gives it to configless nodes.
    handed_out: bool = False
    #: A key that may give another path, and how to find that in its value.
    moved_by: Tuple[str, str] = ("", "")
    is_key: bool = False
    #: An older Slurm starts without it.
    since: Optional[keys.Version] = None


_CONTAINERS = ("job_container.conf", "namespace.yaml")
SECOND_FILES = (
    Second("jobsubmitplugins", r"\blua\b", ("job_submit.lua",), CONTROLLER),
    Second("jobcomptype", "/lua", ("jobcomp.lua",), CONTROLLER),
    Second("jobcomptype", "/script", (), CONTROLLER, moved_by=("jobcomploc", "^/.*"), since=(23, 2)),
    Second("jobcomptype", "/filetxt", (), CONTROLLER, moved_by=("jobcomploc", "^(/.*)/")),
    Second("burstbuffertype", "/lua", ("burst_buffer.lua",), CONTROLLER),
    Second(
        "authalttypes",
        r"\bjwt\b",
        ("{state}/jwt_hs256.key",),
        CONTROLLER,
        moved_by=("authaltparameters", "(?:jwt_key|jwks)=(/[^,]+)"),
        is_key=True,
    ),
    *(Second(key, "slurm$", ("slurm.key", "slurm.jwks"), ANY, is_key=True) for key in ("authtype", "credtype")),
    Second("clifilterplugins", r"\blua\b", ("cli_filter.lua",), ANY, True, ("clifilterparameters", "lua_path=([^,]+)")),
    Second("topologyplugin", "tree|block|hypercube|ring|torus3d", ("topology.conf", "topology.yaml"), ANY, True),
    Second("acctgatherprofiletype", "hdf5|influxdb", ("acct_gather.conf",), ANY, True),
    Second("nodefeaturesplugins", "helpers", ("helpers.conf",), ANY, True),
    Second("jobcontainertype", "tmpfs|linux", _CONTAINERS, NODE, True),
    Second("namespacetype", "tmpfs|linux", _CONTAINERS, NODE, True),
)

#: Who runs each program. Jobs run without any of these.
PROGRAMS = {CONTROLLER: keys.CONTROLLER_PROGRAMS, NODE: keys.NODE_PROGRAMS}
#: Without one of these, Slurm turns power saving off, and starts no sleeping node for a job.
POWER_PROGRAMS = ("suspendprogram", "resumeprogram")


class Disk(NamedTuple):
    """A host's files, now or as a run will leave them."""

    #: slurm.conf's.
    directory: str
    #: Whether each path that the run writes or removes will be there.
    planned: Dict[str, bool]

    def has(self, name: str) -> bool:
        path = os.path.normpath(os.path.join(self.directory, name))
        return self.planned[path] if path in self.planned else os.path.exists(path)


def _in_force(lines: List[Line], names: Collection[str]) -> List[Line]:
    return list({line.key: line for line in lines if line.key in names}.values())


def plugins(lines: List[Line], who: Set[str]) -> Iterator[Finding]:
    """Nothing, if this Slurm's plugins cannot be found at all."""
    present = installed.plugins(setting(lines, "plugindir"))
    for line in _in_force(lines, [key for key in PLUGINS if PLUGINS[key][1] in who]) if present else []:
        family = PLUGINS[line.key][0]
        choices = {name[len(family) + 1 :]: path for name, path in present.items() if name.startswith(f"{family}_")}
        for item in filter(None, line.value.split(",")) if choices or family not in _RETIRED else ():
            problem = _plugin_problem(line.key, item, choices)
            if problem:
                yield Finding(line.place, problem)


def _plugin_problem(key: str, item: str, choices: Dict[str, str]) -> str:
    family = PLUGINS[key][0]
    stated, _slash, name = item.rpartition("/")
    if _BUILT_IN.fullmatch(f"{family}/{name}"):
        return ""
    if (key, name) == ("cgroupplugin", "disabled"):
        return "disabled needs Slurm 24.05 or newer" if (installed.version() or keys.NEWEST) < _NO_CGROUPS else ""
    if name not in choices:
        there = ", ".join(sorted(choices)) or "none at all"
        return f"this Slurm has no {family}/{name}{suggestion(name, choices)}: {there}"
    if _OLD_FAMILIES.get(stated, stated) != family and (stated or key in _WITH_FAMILY):
        return f"{item} is no plugin (did you mean {family}/{name}?)"
    library = installed.absent_library(choices[name]) if name.startswith("pmix") else ""
    advice = "install PMIx" + (" with its development package" if library.endswith(".so") else "")
    return library and f"{family}/{name} cannot load {library}, so every srun would fail; {advice}"


def second_files(lines: List[Line], who: Set[str], disk: Disk, gives: bool, fetches: bool) -> Iterator[Finding]:
    """``gives`` is for a controller that hands out its files, and ``fetches`` for a node that takes them."""
    last = {line.key: line for line in lines}
    for row in SECOND_FILES:
        line = last.get(row.key)
        if not line or not re.search(row.pattern, line.value.lower()):
            continue
        if row.since and (installed.version() or (0, 0)) < row.since:
            continue
        moved = re.findall(row.moved_by[1], setting(lines, row.moved_by[0]))[:1] if row.moved_by[0] else []
        state = state_location(lines)
        names, sent = moved or [name.format(state=state) for name in row.names], row.handed_out and not moved
        needed = (row.who in who or (sent and gives)) and not (sent and fetches)
        path = os.path.join(disk.directory, names[0]) if needed and names else ""
        if path and not any(map(disk.has, names)):
            yield Finding(line.place, f"{line.value} needs {path}, which is not on this host{_cure(row, path, disk)}")
        # Slurm lets all read a set of public keys.
        elif path and row.is_key and "jwks=" not in setting(lines, row.moved_by[0]) and _is_open(path, disk):
            yield Finding(line.place, f"{path} is open to all users, so Slurm would not start; run chmod o= on it")


def _cure(row: Second, path: str, disk: Disk) -> str:
    if row.is_key:
        return "; give slurm_jwt_key" if row.who == CONTROLLER else "; give slurm_key"
    return "; give it in slurm_files" if os.path.dirname(path) == disk.directory else ""


def _is_open(path: str, disk: Disk) -> bool:
    is_open = path not in disk.planned and os.path.exists(path) and bool(os.stat(path).st_mode & stat.S_IRWXO)
    return is_open and (installed.version() or (0, 0)) >= _PRIVATE_KEYS


def programs(lines: List[Line], who: str, disk: Disk) -> Iterator[Finding]:
    """The absent programs that stop no job."""
    names = set(PROGRAMS[who]) - set(POWER_PROGRAMS if saves_power(lines) else ())
    if who == CONTROLLER and setting(lines, "jobcomptype").endswith("/script"):
        names.add("jobcomploc")
    if "reboot_from_controller" in setting(lines, "slurmctldparameters").lower():
        names ^= {"rebootprogram"}
    return _absent(lines, names, disk, "")


def power_programs(lines: List[Line], disk: Disk) -> Iterator[Finding]:
    return _absent(lines, POWER_PROGRAMS if saves_power(lines) else (), disk, ", so Slurm would turn power saving off")


def saves_power(lines: List[Line]) -> bool:
    times = [setting(lines, "suspendtime"), *(line.fields.get("suspendtime", "") for line in lines)]
    return any(time.isdigit() for time in times)


def _absent(lines: List[Line], names: Collection[str], disk: Disk, harm: str) -> Iterator[Finding]:
    for line in (line for line in _in_force(lines, names) if line.value.startswith("/")):
        path = line.value.split()[0]
        if not disk.planned.get(path) and not (os.path.isfile(path) and os.access(path, os.X_OK)):
            yield Finding(line.place, f"{path} is no program on this host{harm}")


def scripts(lines: List[Line], kinds: keys.Spellings, disk: Disk) -> Iterator[Finding]:
    for line in (line for line in lines if line.key in kinds and line.value.startswith("/")):
        coming = any(fnmatchcase(path, line.value) for path, is_there in disk.planned.items() if is_there)
        if not coming and not glob.glob(line.value):
            yield Finding(line.place, f"nothing on this host matches {line.value}, so every job would fail")
