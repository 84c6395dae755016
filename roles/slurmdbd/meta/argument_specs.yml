---
argument_specs:
  main:
    short_description: Run slurmdbd and its database, with the declared QOS, accounts and users
    description:
      - If slurmdbd does not answer after a change, its former files are restored.
      - A slurmdbd that something else has set up is left alone, with a warning, until it is adopted.
    options:
      slurm_config:
        description: The settings of slurm.conf. This role reads its ClusterName, SlurmUser, AuthType and those of
          accounting.
        type: dict
      slurm_partitions:
        description: One mapping for each PartitionName line. The QOS and accounts that they name must exist.
        type: list
        elements: raw
      slurm_conf_path:
        description: Where this build of Slurm looks for slurm.conf. slurmdbd.conf goes beside it.
        type: path
        default: /etc/slurm/slurm.conf
      slurm_key:
        description: The key of C(auth/slurm) in base64, the same on every host. If empty, the host's is left alone.
        type: str
      slurm_key_force:
        description: Replace O(slurm_key) or a JWT key even while a daemon uses another. Pass it for one run only.
        type: bool
        default: false
      slurm_prefix:
        description:
          - Where a Slurm that you built is installed, as in C(/opt/slurm). None of Slurm's packages is then installed.
          - By default it is where the daemon's unit starts it from.
        type: path
      slurm_user_id:
        description: The id of SlurmUser and of its group, which are made where the user is not there.
        type: int
      slurm_accounting:
        description: The options C(qos), C(root), C(accounts), C(users), C(purge), C(force) and C(cluster) of
          M(batchyard.hpc.slurm_accounting).
        type: dict
      slurmdbd_config:
        description: The settings of slurmdbd.conf, as for M(batchyard.hpc.slurmdbd_service).
        type: dict
      slurmdbd_manage_packages:
        description: Install Slurm's packages and MariaDB's client. Switch it off if you build Slurm yourself.
        type: bool
        default: true
      slurmdbd_packages:
        description: Package names, in place of the distribution's.
        type: list
        elements: str
      slurmdbd_manage_database:
        description: Install and run a MariaDB on this host, with Slurm's database and user. Switch it off for your own.
        type: bool
        default: true
      slurmdbd_database_config:
        description: That MariaDB's settings, over those that Slurm asks for.
        type: dict
      slurmdbd_dump_dir:
        description: Where the dump before an upgrade goes.
        type: path
        default: /var/backups/slurmdbd
      slurmdbd_adopt:
        description: Take over a slurmdbd that something else has set up.
        type: bool
        default: false
      slurmdbd_force:
        description: Allow a move to an empty database, and an older slurmdbd on a restored dump of its own.
        type: bool
        default: false
      slurmdbd_wait:
        description: Seconds that MariaDB and slurmdbd each have to answer.
        type: int
        default: 60
