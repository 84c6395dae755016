# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The collection's roles. The playbooks, ``validate`` and munge's key guard read this table, or are tested by it."""

from typing import Any, Dict, List, Mapping, NamedTuple, Tuple

#: The options that make Slurm's files, and the variables that all of Slurm's roles share for them.
_SITE = ("manage_config", "enable_configless", "config", "nodes", "partitions", "gres", "cgroup", "files")
_SITE_TOO = ("prefix", "user_id", "key", "key_force")
SLURM_SITE = {"path": "slurm_conf_path", **{option: f"slurm_{option}" for option in _SITE + _SITE_TOO}}
#: The same for the trial job of PBS's roles.
PBS_TRIAL = {option: f"pbs_{option}" for option in ("trial", "trial_user", "trial_options", "trial_timeout")}


class Role(NamedTuple):
    name: str
    #: The inventory group that gets the role. munge has none, and goes with each role that needs it.
    group: str
    #: Its systemd unit, where that is always the same.
    daemon: str = ""
    needs_munge: bool = False
    #: What its variables may start with, beside its name.
    other_prefixes: Tuple[str, ...] = ()
    #: The variable of each module option for which that is not NAME_OPTION.
    variables: Mapping[str, str] = {}
    #: Its entries in the checks that need no host, and what is left to the host.
    checks: Tuple[str, ...] = ()
    only_a_host: str = ""
    #: What it installs unless told otherwise, for each family of systems.
    packages: Mapping[str, Tuple[str, ...]] = {}

    @property
    def groups(self) -> List[str]:
        return [self.group] if self.group else [role.group for role in ROLES.values() if role.needs_munge]

    def options(self, variables: Mapping[str, Any]) -> Dict[str, Any]:
        """The role's variables under the names of its modules' options."""
        own = {name[len(self.name) + 1 :]: variables[name] for name in variables if name.startswith(f"{self.name}_")}
        renamed = {option: variables[name] for option, name in self.variables.items() if name in variables}
        return {**own, **renamed, "for_role": self.name}


_ROWS = (
    Role("munge", "", "munge", checks=("munge",), packages={"debian": ("munge",), "redhat": ("munge",)}),
    Role(
        "slurmctld",
        "slurmctld",
        "slurmctld",
        needs_munge=True,
        other_prefixes=("slurm_",),
        variables={**SLURM_SITE, "jwt_key": "slurm_jwt_key"},
        checks=("slurm_files", "slurmctld_scripts", "slurmctld"),
        only_a_host="what its Slurm version accepts, plugins, included files, users, and whether a change is safe now",
        packages={"debian": ("slurmctld", "slurm-client"), "redhat": ("slurm", "slurm-slurmctld")},
    ),
    Role(
        "slurmd",
        "slurmd",
        "slurmd",
        needs_munge=True,
        other_prefixes=("slurm_",),
        variables={**SLURM_SITE, "group": "slurmd_user_group", "scripts": "slurmd_extra_scripts"},
        checks=("slurm_files", "slurmd_scripts", "slurmd"),
        only_a_host="node names and hardware, the scripts' interpreters, systemd's limits, and whether jobs run",
        packages={"debian": ("slurmd", "slurm-client"), "redhat": ("slurm", "slurm-slurmd")},
    ),
    Role(
        "slurm_login",
        "slurm_login",
        "sackd",
        needs_munge=True,
        other_prefixes=("slurm_",),
        variables=SLURM_SITE,
        checks=("slurm_files", "slurm_login"),
        only_a_host="its plugins, sackd, and whether the controller accepts its commands",
        packages={"debian": ("slurm-client",), "redhat": ("slurm",)},
    ),
    Role(
        "slurmdbd",
        "slurmdbd",
        "slurmdbd",
        needs_munge=True,
        other_prefixes=("slurm_",),
        variables={
            **{option: SLURM_SITE[option] for option in ("path", *_SITE_TOO)},
            "accounting": "slurm_accounting",
            **{name: name for name in ("slurm_config", "slurm_partitions")},
        },
        checks=("slurmdbd", "accounting"),
        only_a_host="whose slurmdbd it runs, the database and what it holds, Unix groups, and the jobs that wait",
        packages={
            "debian": ("slurmdbd", "slurm-client", "mariadb-client"),
            "redhat": ("slurm", "slurm-slurmdbd", "mariadb"),
        },
    ),
    Role(
        "pbsserver",
        "pbsserver",
        other_prefixes=("pbs_",),
        variables=PBS_TRIAL,
        checks=("pbs",),
        only_a_host="conflicts with the queues, nodes, resources and jobs that it has, and whether node names resolve",
    ),
    Role(
        "pbsmom",
        "pbsmom",
        checks=("pbsmom",),
        only_a_host="what its MoM accepts, the scripts' interpreters, whether names resolve, and whether jobs run",
    ),
    Role(
        "pbsclient",
        "pbsclient",
        other_prefixes=("pbs_",),
        variables=PBS_TRIAL,
        checks=("pbsclient",),
        only_a_host="whether the server admits it",
    ),
    Role(
        "amd_k8s_device_plugin",
        "amd_gpu",
        other_prefixes=("amd_gpu_",),
        variables={"binary_src": "amd_k8s_device_plugin_src", "load": "amd_k8s_device_plugin_load_driver"},
        checks=("amdgpu",),
        only_a_host="the binary, its checksum and its flags, the GPUs, the device group and the kubelet",
    ),
)
ROLES: Dict[str, Role] = {role.name: role for role in _ROWS}
GROUPS = sorted(role.group for role in _ROWS if role.group)


def variable_names(params: Mapping[str, Any]) -> Dict[str, str]:
    """For a module that a role calls, the variable behind each option."""
    role = ROLES.get(params.get("for_role") or "")
    return {option: role.variables.get(option, f"{role.name}_{option}") for option in params} if role else {}
