---
- name: Check the keys of slurm_accounting
  ansible.builtin.assert:
    that: slurm_accounting | difference(__slurmdbd_options) | length == 0
    fail_msg: >-
      slurm_accounting.{{ slurm_accounting | difference(__slurmdbd_options) | first | default('') }}:
      expected one of {{ __slurmdbd_options | join(', ') }}
    quiet: true
  when: slurm_accounting is truthy
  vars:
    __slurmdbd_options: [cluster, qos, root, accounts, users, purge, force]

- name: Declare the QOS, accounts and users
  batchyard.hpc.slurm_accounting:
    for_role: slurmdbd
    path: "{{ slurm_conf_path }}"
    slurm_config: "{{ slurm_config or {} }}"
    slurm_partitions: "{{ slurm_partitions or [] }}"
    cluster: "{{ slurm_accounting.cluster | default(omit, true) }}"
    qos: "{{ slurm_accounting.qos | default(omit, true) }}"
    root: "{{ slurm_accounting.root | default(omit) }}"
    accounts: "{{ slurm_accounting.accounts | default(omit, true) }}"
    users: "{{ slurm_accounting.users | default(omit, true) }}"
    purge: "{{ slurm_accounting.purge | default([], true) }}"
    force: "{{ slurm_accounting.force | default(false, true) }}"
  when: slurm_accounting is truthy
  register: __slurmdbd_accounting
