---
# With localhost and all, the play has a host in an empty inventory and under --limit. Only the first host runs it.
- name: Check the request
  hosts: localhost:all
  serial: 1
  strategy: linear
  become: true
  gather_facts: false
  vars:
    __batchyard_stage: maintenance_request
  tasks:
    - name: Check the variables, the role and the groups
      batchyard.hpc.maintenance_request:

    - name: Begin, and wait for an empty node
      ansible.builtin.import_tasks: tasks/settle.yml

- name: For an upgrade, ask for Slurm's versions
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: slurm_versions
    __batchyard_title: For an upgrade, ask for Slurm's versions

- name: Upgrade slurmdbd
  ansible.builtin.import_playbook: _upgrade.yml
  vars:
    __batchyard_stage: slurm_database
    __batchyard_title: Upgrade slurmdbd

- name: Upgrade the controllers
  ansible.builtin.import_playbook: _upgrade.yml
  vars:
    __batchyard_stage: slurm_heads
    __batchyard_title: Upgrade the controllers

# A playbook cannot loop over plays, and a loop of tasks would visit every host in each round.
- name: Passes 1 to 8
  ansible.builtin.import_playbook: _passes.yml

- name: Passes 9 to 16
  ansible.builtin.import_playbook: _passes.yml

- name: Passes 17 to 24
  ansible.builtin.import_playbook: _passes.yml

- name: Passes 25 to 32
  ansible.builtin.import_playbook: _passes.yml

- name: Upgrade the login nodes
  ansible.builtin.import_playbook: _upgrade.yml
  vars:
    __batchyard_stage: slurm_logins
    __batchyard_title: Upgrade the login nodes

- name: Sum up
  ansible.builtin.import_playbook: _summary.yml
  vars:
    __batchyard_artifact: maintenance_report
