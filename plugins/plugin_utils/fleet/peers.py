# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The variables of galaxyproject.slurm and stackhpc.openhpc, which no role of ours reads, and what to give instead."""

import re
from typing import NamedTuple, Optional

GALAXY, OPENHPC = "galaxyproject.slurm", "stackhpc.openhpc"
GROUPS = "the groups slurmctld, slurmd, slurm_login and slurmdbd"
NOTHING = ""
#: Our group for each of galaxyproject.slurm's.
THEIR_GROUPS = {"slurmservers": "slurmctld", "slurmexechosts": "slurmd", "slurmdbdservers": "slurmdbd"}


class Foreign(NamedTuple):
    role: str
    ours: str
    #: Whether a setting of Slurm's, or a key, would be lost with it.
    matters: bool = True

    @property
    def message(self) -> str:
        instead = f"Here that is {self.ours}" if self.ours else "Nothing here takes its place"
        return f"is {self.role}'s, and no role here reads it. {instead}"


_SETTINGS = {
    "cluster_name": "ClusterName",
    "resume_timeout": "ResumeTimeout",
    "state_save_location": "StateSaveLocation",
    "slurm_control_host": "SlurmctldHost",
    "slurm_control_host_address": "SlurmctldHost, as in head(10.0.0.1)",
    "slurm_job_acct_gather_frequency": "JobAcctGatherFrequency",
    "slurm_job_acct_gather_type": "JobAcctGatherType",
    "slurm_job_comp_loc": "JobCompLoc",
    "slurm_job_comp_type": "JobCompType",
    **{
        f"slurm_accounting_storage_{name}": f"AccountingStorage{name.title()}"
        for name in ("host", "pass", "port", "type", "user")
    },
}
_DATABASE = {
    "host": "DbdHost",
    "port": "DbdPort",
    "mysql_host": "StorageHost",
    "mysql_database": "StorageLoc",
    "mysql_password": "StoragePass",
    "mysql_username": "StorageUser",
}
#: By a pattern for the name. The first that fits counts.
VARIABLES = {
    "slurm_cgroup_config": Foreign(GALAXY, "slurm_cgroup"),
    "slurm_gres_config": Foreign(GALAXY, "slurm_gres"),
    "slurm_acct_gather_config": Foreign(GALAXY, "the text of acct_gather.conf in slurm_files"),
    "slurm_munge_key": Foreign(GALAXY, "munge_key, which is the key in base64 and not its path"),
    "slurm_config_dir": Foreign(GALAXY, "slurm_conf_path, the path of slurm.conf itself", False),
    "slurm_roles": Foreign(GALAXY, GROUPS, False),
    "slurm_(create_)?user": Foreign(GALAXY, "slurm_user_id, with SlurmUser in slurm_config", False),
    "slurm_upgrade": Foreign(GALAXY, "maintenance_slurm_version, for the playbook maintenance", False),
    "slurm_configure_munge": Foreign(GALAXY, "munge_key: if empty, each host keeps its key", False),
    "slurm_(create_dirs|rotate_logs|start_services)|slurm(ctl|db)?d_service_name": Foreign(GALAXY, NOTHING, False),
    **{f"openhpc_{name}": Foreign(OPENHPC, f"slurm_config.{key}") for name, key in _SETTINGS.items()},
    **{f"openhpc_slurmdbd_{name}": Foreign(OPENHPC, f"slurmdbd_config.{key}") for name, key in _DATABASE.items()},
    "openhpc_(default_)?config": Foreign(OPENHPC, "slurm_config"),
    "openhpc_cgroup_(default_)?config": Foreign(OPENHPC, "slurm_cgroup"),
    "openhpc_mpi_(config|template)": Foreign(OPENHPC, "the text of mpi.conf in slurm_files"),
    "openhpc_(gres|cgroup)_template": Foreign(OPENHPC, "a template lookup in slurm_files"),
    "openhpc_slurm_conf_template": Foreign(OPENHPC, "slurm_config, or the content of the module slurm_conf"),
    "openhpc_nodegroups": Foreign(OPENHPC, "slurm_nodes, and slurm_gres for their gres"),
    "openhpc_(slurm_)?partitions": Foreign(OPENHPC, "slurm_partitions"),
    "openhpc_job_maxtime": Foreign(OPENHPC, "MaxTime in slurm_partitions"),
    "openhpc_ram_multiplier": Foreign(OPENHPC, "RealMemory in slurm_nodes"),
    "openhpc_gres_autodetect": Foreign(OPENHPC, "AutoDetect in slurm_gres"),
    "openhpc_munge_key(_b64)?": Foreign(OPENHPC, "munge_key, in base64"),
    "openhpc_slurm_conf_path": Foreign(OPENHPC, "slurm_conf_path", False),
    "openhpc_(s?bin|lib)_dir": Foreign(OPENHPC, "slurm_prefix", False),
    "openhpc_(generic_)?packages": Foreign(
        OPENHPC, "slurmctld_packages, slurmd_packages and slurm_login_packages", False
    ),
    "openhpc_enable|openhpc_login_only_nodes": Foreign(OPENHPC, GROUPS, False),
    "openhpc_(extra_repos|module_system_install|retry_delay|slurm_service.*|slurm_accounting_storage_.*)": Foreign(
        OPENHPC, NOTHING, False
    ),
}


def foreign(name: str) -> Optional[Foreign]:
    return next((row for pattern, row in VARIABLES.items() if re.fullmatch(pattern, name)), None)
