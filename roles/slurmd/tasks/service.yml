---
- name: Run slurmd with the configuration
  batchyard.hpc.slurmd_service:
    for_role: slurmd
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
    key_force: "{{ slurm_key_force }}"
    configless: "{{ slurmd_configless }}"
    conf_server: "{{ slurmd_conf_server }}"
    options: "{{ slurmd_options }}"
    spool_dir: "{{ slurmd_spool_dir }}"
    user: "{{ slurmd_user }}"
    group: "{{ slurmd_user_group }}"
    limits: "{{ slurmd_limits }}"
    set_aside_conf: "{{ slurmd_set_aside_conf }}"
    force: "{{ slurmd_force }}"
    wait: "{{ slurmd_wait }}"
  register: __slurmd_service
