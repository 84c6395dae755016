---
- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ slurmctld_packages or omit }}"
    debian: [slurmctld, slurm-client]
    redhat: [slurm, slurm-slurmctld]
  when: slurmctld_manage_packages | bool
  register: __slurmctld_packages

- name: Install the controller's scripts
  batchyard.hpc.slurm_script:
    for_role: slurmctld
    scripts: "{{ slurmctld_scripts }}"
  when: slurmctld_scripts is truthy
  register: __slurmctld_scripts

- name: Run slurmctld with the configuration
  batchyard.hpc.slurmctld_service:
    for_role: slurmctld
    path: "{{ slurm_conf_path }}"
    manage_config: "{{ slurm_manage_config }}"
    enable_configless: "{{ slurm_enable_configless }}"
    config: "{{ slurm_config or {} }}"
    nodes: "{{ slurm_nodes or [] }}"
    partitions: "{{ slurm_partitions or [] }}"
    gres: "{{ slurm_gres or [] }}"
    cgroup: "{{ slurm_cgroup or {} }}"
    files: "{{ slurm_files or {} }}"
    scripts_on: "{{ slurmctld_scripts_on or [] }}"
    force: "{{ slurmctld_force }}"
    wait: "{{ slurmctld_wait }}"
  register: __slurmctld_service
