---
# short_description: Patch, reboot or upgrade the nodes of a busy cluster, with no job lost
# description:
#   - It works on the empty nodes of C(slurmd) and C(pbsmom), and asks a host of C(slurmctld) or C(pbsserver). Only an
#     upgrade of Slurm changes the other hosts.
#   - Run it again until it is finished. Its report is also the artifact C(maintenance_report).
#   - Its variables hold for the whole run, and are read from its first node. A run needs a role, tasks, a reboot or a
#     version of Slurm.
# groups: [slurmd, pbsmom, slurmctld, pbsserver, slurmdbd, slurm_login]
# guide: docs/maintenance.md
# variables:
#   maintenance_campaign:
#     type: raw
#     required: true
#     description: One word of up to 32 characters. A new word means every node again.
#   maintenance_tasks:
#     type: str
#     description: A file of tasks with the work, which has facts and handlers and runs as root. A relative name is
#       sought in the working directory, the inventory's, and the one above that.
#   maintenance_role:
#     type: str
#     description: A role with the work. It is sought in those directories and their C(roles), then as Ansible does.
#   maintenance_reboot:
#     type: raw
#     default: false
#     description: C(true), C(false) or C(if_needed). A reboot is needed with C(/run/reboot-required), with a newer
#       kernel in C(/boot), or if C(needs-restarting) says so.
#   maintenance_reboot_timeout:
#     type: int
#     default: 1800
#     description: Seconds that a node has to come back.
#   maintenance_slurm_version:
#     type: raw
#     description: The release or whole version to upgrade Slurm to, such as C("24.11").
#   maintenance_window:
#     type: raw
#     default: 10%
#     description: The most nodes that the campaign keeps closed, as a number or a share. It is 1 until a node is done.
#       Give C(--forks) as many, because a pass reboots no more than that.
#   maintenance_test:
#     type: raw
#     default: "true"
#     description: The test job's command, for C(/bin/sh).
#   maintenance_test_user:
#     type: str
#     description: Who submits it. By default root on Slurm, and the trial job's user on PBS. C(slurm_trial_options) and
#       C(pbs_trial_options) apply.
#   maintenance_test_timeout:
#     type: int
#     default: 300
#     description: Seconds for the node's daemon to answer, and again for the job.
#   maintenance_wait:
#     type: int
#     default: 600
#     description: Seconds that a run waits for an empty node.
#   maintenance_timeout:
#     type: int
#     default: 14400
#     description: Seconds after which another run may take over a node in work. Keep it above the longest pass.
#   maintenance_action:
#     type: str
#     default: run
#     choices: [run, status, retry, abort]
#     description: C(status) only reports, as C(--check) does. C(retry) works again on failed nodes, and on those that
#       another run has. C(abort) opens the waiting nodes.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.maintenance -e 'maintenance_campaign=dec maintenance_reboot=true'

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
