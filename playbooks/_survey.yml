---
- name: Survey the hosts
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: survey
    __batchyard_title: Survey the hosts

- name: Install Slurm's missing packages
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: packages
    __batchyard_title: Install Slurm's missing packages

- name: Install PBS's missing packages
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_packages
    __batchyard_title: Install PBS's missing packages
