# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""For each role, the checks that need no host, and what is left to the host."""

from typing import Callable, Dict, List, NamedTuple

from ...module_utils.amdgpu import variables as amdgpu
from ...module_utils.errors import Findings
from ...module_utils.pbs import settings, site
from . import slurm_checks, syntax
from .case import Case

#: The variables that make slurm.conf.
SLURM_SITE = "slurm_.*"


class Check(NamedTuple):
    run: Callable[[Case, Findings], None]
    #: A regular expression for the variables that it reads. It runs once for each distinct set of those.
    reads: str


def _pbs(case: Case, findings: Findings) -> None:
    flavor = site.validate(case.variables, findings, case.pbs_flavor).schema.flavor
    files = settings.parse(site.resolve(case.variables, Findings()), flavor, Findings(), site.PREFIX)
    syntax.check({"pbsserver_submitfilter": files.submitfilter}, findings)


def _gpu_plugin(case: Case, findings: Findings) -> None:
    amdgpu.check(case.variables, findings)


CHECKS: Dict[str, List[Check]] = {
    "munge": [Check(slurm_checks.key, "munge_key")],
    "slurmctld": [
        Check(slurm_checks.configuration, SLURM_SITE),
        Check(slurm_checks.controller_scripts, "slurmctld_scripts"),
        Check(slurm_checks.waiting, "slurmctld_wait"),
    ],
    "slurmd": [
        Check(slurm_checks.configuration, SLURM_SITE),
        Check(slurm_checks.node_scripts, "slurm_config|slurmd_.*(prolog|epilog|scripts).*"),
        Check(slurm_checks.node_service, "slurmd_(configless|conf_server|options|limits)"),
        Check(slurm_checks.node_agreement, "slurm_.*|slurmd_(configless|spool_dir)"),
        Check(slurm_checks.waiting, "slurmd_wait"),
    ],
    "pbsserver": [Check(_pbs, "pbsserver_.*")],
    "amd_k8s_device_plugin": [Check(_gpu_plugin, "amd_k8s_device_plugin_.*")],
}

ONLY_A_HOST = {
    "slurmctld": "what its Slurm version accepts, plugins, included files, users, and whether a change is safe now",
    "slurmd": "node names and hardware, the scripts' interpreters, systemd's limits, and whether a job gets through",
    "pbsserver": "conflicts with the queues, nodes, resources and jobs that it has, and whether node names resolve",
    "amd_k8s_device_plugin": "the binary, its checksum and its flags, the GPUs, the device group and the kubelet",
}
