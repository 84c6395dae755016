# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which of Slurm's packages a host gets. The Slurm that it has is never replaced, whoever built that."""

from typing import Any, Collection, Dict, List, Mapping, NamedTuple, Sequence

from ..module_utils.slurm.conf.declaration import ROLE_DEFAULTS


class Package(NamedTuple):
    #: What it is wanted for.
    program: str
    #: Its name beside another base package.
    others: Mapping[str, str] = {}


SCHEDMD, OPENHPC = "slurm-smd", "slurm-ohpc"
#: The package that each build's others depend on. SchedMD's RPMs have EPEL's names.
BASES = {"debian": ("slurm-wlm-basic-plugins", SCHEDMD), "redhat": ("slurm", OPENHPC)}
_DAEMONS = ("slurmctld", "slurmd", "slurmdbd", "sackd")
#: By the names that Debian and EPEL give them.
PACKAGES = {
    "slurm-client": Package("scontrol", {SCHEDMD: "slurm-smd-client"}),
    "slurm": Package("scontrol", {OPENHPC: OPENHPC}),
    **{name: Package(name, {SCHEDMD: f"slurm-smd-{name}"}) for name in _DAEMONS},
    **{f"slurm-{name}": Package(name, {OPENHPC: f"slurm-{name}-ohpc"}) for name in _DAEMONS},
}
#: Prints "has NAME" for each program that is there. A unit stands for its daemon, and shows where the commands are.
QUESTION = (
    "PATH=$PATH:/usr/sbin:/usr/local/bin:/usr/local/sbin:/opt/slurm/bin:/opt/slurm/sbin;"
    f" for name in munged scontrol {' '.join(_DAEMONS)}; do"
    ' command -v $name > /dev/null && echo "has $name";'
    " for top in /etc /usr/local/lib /usr/lib /lib; do"
    ' [ -f $top/systemd/system/$name.service ] && echo "has $name"; done; done;'
)


def of_site(options: Mapping[str, Any]) -> Dict[str, List[str]]:
    """What the options of one of Slurm's roles add to the question."""
    config = {str(key).strip().lower(): value for key, value in (options.get("config") or {}).items()}
    user = str(config.get("slurmuser", ROLE_DEFAULTS["SlurmUser"]) or "root").strip()
    return {
        **({"prefix": [options["prefix"]]} if options.get("prefix") else {}),
        **({"user": [user, str(options["user_id"])]} if options.get("user_id") else {}),
    }


def to_install(lacking: Sequence[str], installed: Collection[str], said: Sequence[str], has_prefix: bool) -> List[str]:
    """``lacking`` are the wanted names that the host does not have, and ``said`` its answer to the question."""
    programs = {line[len("has ") :].strip() for line in said if line.startswith("has ")}
    bases = [base for names in BASES.values() for base in names if base in installed]
    is_own_build = has_prefix or (bool(programs - {"munged"}) and not bases)
    names = []
    for name in lacking:
        package = PACKAGES.get(name)
        if package is None:
            names += [] if name == "munge" and "munged" in programs else [name]
        elif not (is_own_build or package.program in programs):
            names.append(next((package.others[base] for base in bases if base in package.others), name))
    return list(dict.fromkeys(names))
