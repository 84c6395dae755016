---
- name: Make Slurm's user
  batchyard.hpc.packages:
    user_id: "{{ slurm_user_id }}"
    config: "{{ slurm_config or {} }}"
  when: slurm_user_id is truthy
  register: __slurmctld_user

- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ slurmctld_packages or omit }}"
    debian: [slurmctld, slurm-client]
    redhat: [slurm, slurm-slurmctld]
    prefix: "{{ slurm_prefix or omit }}"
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
    prefix: "{{ slurm_prefix or omit }}"
    key: "{{ slurm_key or omit }}"
    jwt_key: "{{ slurm_jwt_key or omit }}"
    key_force: "{{ slurm_key_force }}"
    scripts_on: "{{ slurmctld_scripts_on or [] }}"
    force: "{{ slurmctld_force }}"
    wait: "{{ slurmctld_wait }}"
  register: __slurmctld_service
