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
  Prolog: /opt/site/slurm/prolog
  Epilog: /opt/site/slurm/epilog
  SlurmdSpoolDir: /var/spool/slurm/d
  SlurmdLogFile: /var/log/site/slurmd.log
  StateSaveLocation: /srv/slurm/state
  GresTypes: licence
slurm_gres:
  - {Name: licence, Count: 2, Flags: CountOnly}
slurm_cgroup:
  ConstrainCores: false
slurm_enable_configless: false
slurmd_manage_packages: false
slurmd_user: slurm
slurmd_user_group: adm
slurmd_limits: {LimitNOFILE: 4096}
example_files: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}/playbooks/inventory/files"
slurmd_prolog_source: "{{ example_files }}/prolog.d/50-scratch"
slurmd_epilog_source: [not-there, "{{ example_files }}/epilog.d/50-scratch"]
expected_scripts: [prolog, epilog]
expected_spool: {path: /var/spool/slurm/d, owner: slurm}
