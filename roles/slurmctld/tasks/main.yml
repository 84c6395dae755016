---
- name: Look for missing packages
  batchyard.hpc.missing_packages:
    names: "{{ slurmctld_packages or omit }}"
    debian: [slurmctld, slurm-client]
    redhat: [slurm, slurm-slurmctld]
  when: slurmctld_manage_packages | bool
  register: __slurmctld_packages

- name: Install the missing packages
  ansible.builtin.package:
    name: "{{ __slurmctld_packages.missing }}"
    use: "{{ __slurmctld_packages.manager }}"
    update_cache: true
    # Debian would start the daemon before it has a configuration.
    policy_rc_d: "{{ 101 if __slurmctld_packages.manager == 'apt' else omit }}"
  when: __slurmctld_packages.missing | default([]) | length > 0 and __slurmctld_packages is not changed

- name: Install the controller's scripts
  batchyard.hpc.slurm_script:
    scripts: "{{ slurmctld_scripts }}"
  when: slurmctld_scripts is truthy
  register: __slurmctld_scripts

- name: Run slurmctld with the configuration
  batchyard.hpc.slurmctld_service:
    path: "{{ slurm_conf_path }}"
    manage_config: "{{ slurm_manage_config }}"
    enable_configless: "{{ slurm_enable_configless }}"
    config: "{{ slurm_config or {} }}"
    nodes: "{{ slurm_nodes or [] }}"
    partitions: "{{ slurm_partitions or [] }}"
    gres: "{{ slurm_gres or [] }}"
    cgroup: "{{ slurm_cgroup or {} }}"
    scripts_on: "{{ slurmctld_scripts_on or [] }}"
    force: "{{ slurmctld_force }}"
    wait: "{{ slurmctld_wait }}"
  register: __slurmctld_service
