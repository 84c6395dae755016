---
- name: Survey the hosts, and install what is missing
  ansible.builtin.import_playbook: _survey.yml
  vars:
    __batchyard_scheduler: pbs

- name: Change and prove the PBS cluster
  ansible.builtin.import_playbook: _pbs.yml

- name: Sum up
  ansible.builtin.import_playbook: _summary.yml
