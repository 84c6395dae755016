---
argument_specs:
  main:
    short_description: Make a host a Slurm login node
    description: Installs Slurm's commands with their files or with sackd, and proves that the controller accepts them.
    options:
      slurm_config:
        description:
          - The settings of slurm.conf, as for M(batchyard.hpc.slurm_conf).
          - Unless given, SlurmUser is C(slurm), StateSaveLocation is C(/var/spool/slurmctld) and SlurmdSpoolDir is
            C(/var/spool/slurmd).
        type: dict
      slurm_nodes:
        description: One mapping for each NodeName line, or for an Include among them.
        type: list
        elements: raw
      slurm_partitions:
        description: One mapping for each PartitionName line, or for an Include among them.
        type: list
        elements: raw
      slurm_gres:
        description: One mapping for each line of gres.conf.
        type: list
        elements: raw
      slurm_cgroup:
        description: The settings of cgroup.conf.
        type: dict
      slurm_files:
        description:
          - Further files beside slurm.conf, by name, such as C(topology.conf), C(job_submit.lua) or an included one.
          - Each is its text, a mapping of C(src) or C(content), C(mode) and C(secret), or null to remove it.
        type: dict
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
      slurm_manage_config:
        description: Write slurm.conf, gres.conf and cgroup.conf. Switch it off if you write them yourself.
        type: bool
        default: true
      slurm_enable_configless:
        description: Add C(enable_configless) to SlurmctldParameters, so that the controller hands out its files.
        type: bool
        default: true
      slurm_conf_path:
        description: Where this build of Slurm looks for slurm.conf.
        type: path
        default: /etc/slurm/slurm.conf
      slurm_login_manage_packages:
        description: Install what is missing. A Slurm that the host has is never replaced.
        type: bool
        default: true
      slurm_login_packages:
        description: Package names, in place of the distribution's.
        type: list
        elements: str
      slurm_login_configless:
        description: Have sackd fetch the files from the controller, which needs Slurm 23.11. If false, they are written.
        type: bool
        default: false
      slurm_login_conf_server:
        description: Where sackd finds the controller, as C(host) or C(host:port). If empty, every SlurmctldHost.
        type: str
      slurm_login_set_aside_conf:
        description: If configless, rename a hand-written slurm.conf, which commands would obey in place of sackd's.
        type: bool
        default: false
      slurm_login_wait:
        description: Seconds that sackd has to start.
        type: int
        default: 60
