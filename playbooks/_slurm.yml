---
# After the survey, a stage has only the hosts that need it. The proof follows the last one that has any.
- name: Change the keys
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: keys
    __batchyard_title: Change the keys

- name: Change slurmdbd
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: slurmdbd
    __batchyard_title: Change slurmdbd

- name: Change the QOS, accounts and users
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: accounting
    __batchyard_title: Change the QOS, accounts and users

- name: Change the scripts, canaries first
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: scripts
    __batchyard_title: Change the scripts, canaries first

- name: Change the controllers, then the nodes
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: daemons
    __batchyard_title: Change the controllers, then the nodes

- name: Change the login nodes
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: logins
    __batchyard_title: Change the login nodes

- name: After a failure, undo the daemons and scripts
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: undo
    __batchyard_title: After a failure, undo the daemons and scripts

- name: After a failure, undo the keys
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: undo_keys
    __batchyard_title: After a failure, undo the keys

- name: Drop the restore points
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: finish
    __batchyard_title: Drop the restore points
