---
# After the survey, a stage has only the hosts that need it.
- name: Try the PBS submit hosts before the change
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_before
    __batchyard_title: Try the PBS submit hosts before the change

- name: Change the PBS servers
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_server
    __batchyard_title: Change the PBS servers

- name: Change the prologues and epilogues, canaries first
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_scripts
    __batchyard_title: Change the prologues and epilogues, canaries first

- name: Change the MoMs
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_moms
    __batchyard_title: Change the MoMs

- name: Change the PBS submit hosts
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_clients
    __batchyard_title: Change the PBS submit hosts

- name: Try the other PBS submit hosts
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_submit
    __batchyard_title: Try the other PBS submit hosts

- name: After a failure, undo PBS's hosts
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_undo
    __batchyard_title: After a failure, undo PBS's hosts

- name: Drop PBS's restore points
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: pbs_finish
    __batchyard_title: Drop PBS's restore points
