---
munge_key: "{{ ('a key for tests, and for nothing else. ' * 2) | b64encode }}"
slurm_nodes:
  - NodeName: "{{ groups.slurmd }}"
slurm_partitions:
  - {PartitionName: main, Nodes: ALL, Default: true, QOS: small}
slurm_config:
  ClusterName: lab
  SlurmctldHost: "{{ groups.slurmctld }}"
  ProctrackType: proctrack/linuxproc
  MpiDefault: none
  AccountingStorageType: accounting_storage/slurmdbd
  AccountingStorageHost: "{{ groups.slurmdbd | first }}"
  AccountingStorageEnforce: [associations, limits, qos]
  AccountingStorageTRES: license/solver
  Licenses: solver:4
slurmd_canary_user: alice
slurmdbd_database_config: {innodb_buffer_pool_size: 128M, innodb_log_file_size: 32M}
slurm_accounting:
  qos:
    small: {MaxTRESPerJob: license/solver=2, Flags: DenyOnLimit}
  accounts:
    science:
      MaxWall: "1:00:00"
      accounts:
        physics: {users: [alice]}
