---
- name: Make Slurm's user
  batchyard.hpc.packages:
    user_id: "{{ slurm_user_id }}"
    config: "{{ slurm_config or {} }}"
  when: slurm_user_id is truthy
  register: __slurm_login_user

- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ slurm_login_packages or omit }}"
    debian: [slurm-client]
    redhat: [slurm]
    prefix: "{{ slurm_prefix or omit }}"
  when: slurm_login_manage_packages | bool
  register: __slurm_login_packages

- name: Install sackd where it is needed
  batchyard.hpc.packages:
    debian: [sackd]
    redhat: [slurm-sackd]
    prefix: "{{ slurm_prefix or omit }}"
  when:
    - slurm_login_manage_packages | bool and slurm_login_packages is falsy
    - slurm_login_configless | bool or slurm_key is truthy
  register: __slurm_login_sackd

- name: Give Slurm's commands the configuration
  batchyard.hpc.slurm_login_service:
    for_role: slurm_login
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
    configless: "{{ slurm_login_configless }}"
    conf_server: "{{ slurm_login_conf_server }}"
    set_aside_conf: "{{ slurm_login_set_aside_conf }}"
    wait: "{{ slurm_login_wait }}"
  register: __slurm_login_service
