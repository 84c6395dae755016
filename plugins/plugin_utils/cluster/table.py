# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a change to a cluster consists of, for each scheduler. A new role is a row of ``parts``."""

from typing import Any, List, Mapping, NamedTuple, Tuple


class Part(NamedTuple):
    """One module call of a role. The host has its planner and its undo under the same name."""

    name: str
    role: str
    stage: str
    #: The stage that takes it back.
    undo: str = "undo"


class Scheduler(NamedTuple):
    name: str
    title: str
    #: What the names of its stages start with in the playbooks.
    prefix: str
    #: The module that does a host's steps.
    module: str
    #: The role of the hosts that are asked, and of those that run jobs.
    controller: str
    node: str
    #: In the order of their stages. The playbook has a play for each stage.
    parts: Tuple[Part, ...]
    #: Whether each controller has a cluster of its own, and is no stand-in for another.
    apart: bool = False

    @property
    def roles(self) -> List[str]:
        return list(dict.fromkeys(part.role for part in self.parts))

    @property
    def stages(self) -> List[str]:
        return list(dict.fromkeys(part.stage for part in self.parts))

    def parts_of(self, stage: str) -> List[str]:
        return [part.name for part in self.parts if part.stage == stage]

    def undone_in(self, undo: str) -> List[str]:
        """The last stage's first."""
        return [part.name for stage in self.stages[::-1] for part in self.parts if part[2:] == (stage, undo)]


SLURM = Scheduler(
    "slurm",
    "Slurm",
    "",
    "cluster_step",
    "slurmctld",
    "slurmd",
    (
        Part("munge", "munge", "keys", "undo_keys"),
        Part("slurmdbd", "slurmdbd", "slurmdbd"),
        Part("accounting", "slurmdbd", "accounting"),
        Part("slurmctld_scripts", "slurmctld", "scripts"),
        Part("slurmd_scripts", "slurmd", "scripts"),
        Part("slurmctld", "slurmctld", "daemons"),
        Part("slurmd", "slurmd", "daemons"),
        Part("accounting_tres", "slurmdbd", "daemons"),
        Part("slurm_login", "slurm_login", "logins"),
    ),
)
PBS = Scheduler(
    "pbs",
    "PBS",
    "pbs_",
    "pbs_step",
    "pbsserver",
    "pbsmom",
    (
        Part("pbsserver", "pbsserver", "server"),
        Part("pbsserver_objects", "pbsserver", "server"),
        Part("pbsserver_sched", "pbsserver", "server"),
        Part("pbsserver_hooks", "pbsserver", "server"),
        Part("pbsmom_scripts", "pbsmom", "scripts"),
        Part("pbsmom", "pbsmom", "moms"),
        Part("pbsclient", "pbsclient", "clients"),
    ),
    apart=True,
)
#: In the order in which ``site`` changes them.
SCHEDULERS = {each.name: each for each in (SLURM, PBS)}
#: The roles that run as their own tasks after that, and are surveyed by a run in check mode.
PREVIEWED = ("amd_k8s_device_plugin",)


def chosen(variables: Mapping[str, Any]) -> List[Scheduler]:
    """Those that the playbook is about."""
    return [each for name, each in SCHEDULERS.items() if variables.get("__batchyard_scheduler", name) == name]


def of_stage(stage: str) -> Scheduler:
    fitting = [each for each in SCHEDULERS.values() if stage.startswith(each.prefix)]
    return max(fitting, key=lambda each: len(each.prefix))
