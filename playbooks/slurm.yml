---
- name: Survey the hosts, and install what is missing
  ansible.builtin.import_playbook: _survey.yml
  vars:
    __batchyard_scheduler: slurm

- name: Change and prove the Slurm cluster
  ansible.builtin.import_playbook: _slurm.yml

- name: Sum up
  ansible.builtin.import_playbook: _summary.yml
