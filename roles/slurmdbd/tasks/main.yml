---
- name: See whose slurmdbd this is
  batchyard.hpc.slurmdbd_info:
    path: "{{ slurm_conf_path }}"
  when: not slurmdbd_adopt | bool
  register: __slurmdbd_found

- name: Make Slurm's user
  batchyard.hpc.packages:
    user_id: "{{ slurm_user_id }}"
    config: "{{ slurm_config or {} }}"
  when: slurm_user_id is truthy and not __slurmdbd_found.foreign | default(false)
  register: __slurmdbd_user

- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ slurmdbd_packages or omit }}"
    debian: [slurmdbd, slurm-client, mariadb-client]
    redhat: [slurm, slurm-slurmdbd, mariadb]
    prefix: "{{ slurm_prefix or omit }}"
  when: slurmdbd_manage_packages | bool and not __slurmdbd_found.foreign | default(false)
  register: __slurmdbd_packages

- name: Install MariaDB if it is missing
  batchyard.hpc.packages:
    names: [mariadb-server]
  when: slurmdbd_manage_database | bool and not __slurmdbd_found.foreign | default(false)
  register: __slurmdbd_database

- name: Run slurmdbd with the configuration
  batchyard.hpc.slurmdbd_service:
    for_role: slurmdbd
    path: "{{ slurm_conf_path }}"
    config: "{{ slurmdbd_config or {} }}"
    slurm_config: "{{ slurm_config or {} }}"
    prefix: "{{ slurm_prefix or omit }}"
    key: "{{ slurm_key or omit }}"
    key_force: "{{ slurm_key_force }}"
    manage_database: "{{ slurmdbd_manage_database }}"
    database_config: "{{ slurmdbd_database_config or {} }}"
    dump_dir: "{{ slurmdbd_dump_dir }}"
    adopt: "{{ slurmdbd_adopt }}"
    force: "{{ slurmdbd_force }}"
    wait: "{{ slurmdbd_wait }}"
  register: __slurmdbd_service

- name: Apply the accounting
  ansible.builtin.import_tasks: accounting.yml
