---
# One ssh call for each task, in place of six.
ansible_pipelining: true

# One key for the whole cluster, in base64. `base64 -w0 /etc/munge/munge.key` prints that of a running cluster.
# To keep it in a vault, replace this lookup with what the following prints:
#   printf %s "$MUNGE_KEY" | ansible-vault encrypt_string --stdin-name munge_key
munge_key: "{{ lookup('ansible.builtin.env', 'MUNGE_KEY') }}"

slurm_config:
  ClusterName: lab
  # What `hostname -s` prints there, as for NodeName below.
  SlurmctldHost: head
  SelectType: select/cons_tres
  SelectTypeParameters: CR_Core
  # These two also work in a container, where Slurm 25.11 also needs slurm_cgroup: {CgroupPlugin: disabled}.
  # Real nodes want proctrack/cgroup, and task/cgroup with slurm_cgroup.
  ProctrackType: proctrack/linuxproc
  TaskPlugin: task/none
  MpiDefault: none
  ReturnToService: 2
  Prolog: /etc/slurm/prolog.d/*
  Epilog: /etc/slurm/epilog.d/*
  TaskProlog: /etc/slurm/task_prolog
  TaskEpilog: /etc/slurm/task_epilog
  # Accounting is on while the group slurmdbd has a host. An empty value is left out.
  AccountingStorageHost: "{{ groups.slurmdbd | default([]) | first | default('') }}"
  AccountingStorageType: "{{ 'accounting_storage/slurmdbd' if groups.slurmdbd | default([]) else '' }}"
  AccountingStorageEnforce: "{{ 'associations,limits,qos' if groups.slurmdbd | default([]) else '' }}"

# `slurmd -C` on a node prints its hardware.
slurm_nodes:
  - {NodeName: "n[1-2]", CPUs: 1}

slurm_partitions:
  - {PartitionName: main, Nodes: ALL, Default: true, MaxTime: "48:00:00"}
