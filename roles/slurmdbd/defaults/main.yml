---
# Site variables, shared with Slurm's other roles.
slurm_config: {}  # noqa: var-naming[no-role-prefix]
slurm_partitions: []  # noqa: var-naming[no-role-prefix]
slurm_conf_path: /etc/slurm/slurm.conf  # noqa: var-naming[no-role-prefix]
slurm_key: ""  # noqa: var-naming[no-role-prefix]
slurm_key_force: false  # noqa: var-naming[no-role-prefix]
slurm_prefix: ""  # noqa: var-naming[no-role-prefix]
slurm_user_id:  # noqa: var-naming[no-role-prefix]
slurm_accounting: {}  # noqa: var-naming[no-role-prefix]

slurmdbd_config: {}
slurmdbd_manage_packages: true
slurmdbd_packages: []
slurmdbd_manage_database: true
slurmdbd_database_config: {}
slurmdbd_dump_dir: /var/backups/slurmdbd
slurmdbd_adopt: false
slurmdbd_force: false
slurmdbd_wait: 60
