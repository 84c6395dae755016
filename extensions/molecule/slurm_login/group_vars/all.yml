---
munge_key: "{{ ('a key for tests, and for nothing else. ' * 2) | b64encode }}"
slurm_config:
  ClusterName: lab
  SlurmctldHost: "{{ groups.slurmctld }}"
  ProctrackType: proctrack/linuxproc
  MpiDefault: none
  CliFilterPlugins: lua
slurm_nodes:
  - NodeName: "{{ groups.slurmd }}"
slurm_partitions:
  - {PartitionName: main, Nodes: ALL, Default: true}
slurm_files:
  cli_filter.lua: {src: cli_filter.lua}
