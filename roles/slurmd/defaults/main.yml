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

slurmd_manage_packages: true
slurmd_packages: []

slurmd_manage_scripts: true
slurmd_purge_scripts: true
slurmd_keep_scripts: []
slurmd_extra_scripts: []

slurmd_manage_prolog: true
slurmd_prolog: ""
slurmd_prolog_source: []
slurmd_prolog_sourceselect: first

slurmd_manage_epilog: true
slurmd_epilog: ""
slurmd_epilog_source: []
slurmd_epilog_sourceselect: first

slurmd_manage_task_prolog: true
slurmd_task_prolog: ""
slurmd_task_prolog_source: []

slurmd_manage_task_epilog: true
slurmd_task_epilog: ""
slurmd_task_epilog_source: []

slurmd_configless: "{{ slurm_enable_configless | bool and slurm_manage_config | bool }}"
slurmd_conf_server: ""
slurmd_set_aside_conf: false
slurmd_options: ""
slurmd_spool_dir: ""
slurmd_user: ""
slurmd_user_group: ""
slurmd_limits:
  LimitNOFILE: 131072
  LimitMEMLOCK: infinity
  LimitSTACK: infinity
slurmd_force: false
slurmd_wait: 60

slurmd_canary: true
slurmd_canary_on_busy: false
slurmd_canary_timeout: 120
slurmd_canary_wait: 0
slurmd_canary_partition: ""
slurmd_canary_account: ""
slurmd_canary_user: ""
