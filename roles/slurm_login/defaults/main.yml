---
# Site variables, shared by Slurm's roles.
slurm_config: {}  # noqa: var-naming[no-role-prefix]
slurm_nodes: []  # noqa: var-naming[no-role-prefix]
slurm_partitions: []  # noqa: var-naming[no-role-prefix]
slurm_gres: []  # noqa: var-naming[no-role-prefix]
slurm_cgroup: {}  # noqa: var-naming[no-role-prefix]
slurm_files: {}  # noqa: var-naming[no-role-prefix]
slurm_key: ""  # noqa: var-naming[no-role-prefix]
slurm_key_force: false  # noqa: var-naming[no-role-prefix]
slurm_prefix: ""  # noqa: var-naming[no-role-prefix]
slurm_user_id:  # noqa: var-naming[no-role-prefix]
slurm_manage_config: true  # noqa: var-naming[no-role-prefix]
slurm_enable_configless: true  # noqa: var-naming[no-role-prefix]
slurm_conf_path: /etc/slurm/slurm.conf  # noqa: var-naming[no-role-prefix]

slurm_login_manage_packages: true
slurm_login_packages: []
slurm_login_configless: false
slurm_login_conf_server: ""
slurm_login_set_aside_conf: false
slurm_login_wait: 60
