---
argument_specs:
  main:
    short_description: Run the Slurm controller from a checked slurm.conf
    description:
      - Delivers a change by reconfigure or restart, whichever is safe on the installed Slurm.
      - If the controller does not come back, the old files are restored.
    options:
      slurm_config:
        description:
          - The settings of slurm.conf, as for M(batchyard.hpc.slurm_conf).
          - Unless given, SlurmUser is C(slurm), StateSaveLocation is C(/var/spool/slurmctld) and SlurmdSpoolDir is
            C(/var/spool/slurmd).
        type: dict
      slurm_nodes:
        description: One mapping for each NodeName line.
        type: list
        elements: raw
      slurm_partitions:
        description: One mapping for each PartitionName line.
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
        description: The text of C(topology.conf) and C(job_submit.lua), by name. Null removes one.
        type: dict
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
      slurmctld_manage_packages:
        description: Install the packages. Switch it off if you build Slurm yourself.
        type: bool
        default: true
      slurmctld_packages:
        description: Package names, in place of the distribution's.
        type: list
        elements: str
      slurmctld_scripts:
        description: The controller's own prolog and epilog, as the C(scripts) of M(batchyard.hpc.slurm_script).
        type: list
        elements: dict
      slurmctld_scripts_on:
        description:
          - The hosts that already have the scripts that slurm.conf names. The C(slurm) playbook fills this in.
          - A new Prolog, Epilog, TaskProlog or TaskEpilog is refused while a node is missing from it.
        type: list
        elements: str
      slurmctld_force:
        description: Allow a new script path that leaves nodes out, saved jobs that slurmctld could not find or read,
          and a change that would cost jobs which now wait or run.
        type: bool
        default: false
      slurmctld_wait:
        description: Seconds that slurmctld has to answer.
        type: int
        default: 60
