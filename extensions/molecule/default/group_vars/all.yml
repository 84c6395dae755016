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
  Prolog: /etc/slurm/prolog.d/*
  Epilog: /etc/slurm/epilog.d/*
  TaskProlog: /etc/slurm/task_prolog
  TaskEpilog: /etc/slurm/task_epilog
example_files: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}/playbooks/inventory/files"
slurmd_prolog_source: "{{ example_files }}/prolog.d"
slurmd_epilog_source: "{{ example_files }}/epilog.d"
slurmd_task_prolog_source: "{{ example_files }}/task_prolog"
slurmd_task_epilog_source: "{{ example_files }}/task_epilog"
expected_scripts: [prolog, task prolog, task epilog, epilog]
expected_spool: {path: /var/spool/slurmd/conf-cache, owner: root}
