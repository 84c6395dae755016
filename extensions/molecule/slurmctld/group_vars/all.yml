---
munge_key: "{{ ('a key for tests, and for nothing else. ' * 2) | b64encode }}"
slurm_nodes:
  - NodeName: "{{ groups.slurmd }}"
slurm_partitions:
  - {PartitionName: main, Nodes: ALL, Default: true}
slurm_config:
  ClusterName: lab
  SlurmctldHost: "{{ groups.slurmctld }}"
  ProctrackType: proctrack/linuxproc
  MpiDefault: none
  PrologSlurmctld: /etc/slurm/prolog_slurmctld
slurmctld_scripts:
  - type: prolog_slurmctld
    path: /etc/slurm/prolog_slurmctld
    content: |
      #!/bin/sh
      logger -t slurm-scripts "prolog_slurmctld of job $SLURM_JOB_ID ran as $(id -un)"
expected_scripts: [prolog_slurmctld]
expected_spool: {path: /var/spool/slurmd, owner: root}
