---
# short_description: Check an inventory, with no connection to any host
# description:
#   - It fails on a fault, and if no host is in any of its groups. Give its variables with C(-e) or in
#     C(group_vars/all).
# groups: [slurmctld, slurmd, slurm_login, slurmdbd, pbsserver, pbsmom, pbsclient, amd_gpu]
# guide: docs/validate.md
# variables:
#   validate_pbs_flavor:
#     type: str
#     default: auto
#     choices: [auto, torque, openpbs]
#     description: The flavour of a server whose C(pbsserver_flavor) is C(auto). If both are, the one that fits best.
#   validate_fail_on_warnings:
#     type: bool
#     default: false
#     description: Fail on a warning too.
#   validate_ignore_variables:
#     type: list
#     elements: str
#     description: Names or patterns of your own variables that look like misspellings of the collection's.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.validate -e validate_fail_on_warnings=true

# localhost is named so that an empty inventory fails, and all so that the play also has a host under --limit.
# Only the first host runs it. With run_once, ansible-core 2.15 would still spend 30 ms on each of the others.
- name: Validate the inventory
  hosts: localhost:all
  serial: 1
  gather_facts: false
  tasks:
    - name: Check every host's variables
      batchyard.hpc.validate_inventory:
        pbs_flavor: "{{ validate_pbs_flavor | default('auto', true) | lower }}"
        fail_on_warnings: "{{ validate_fail_on_warnings | default(false, true) }}"
        ignore_variables: "{{ validate_ignore_variables | default([], true) }}"
      # Ansible reads these for every task. The inventory's may be in a vault that this run cannot open.
      vars:
        ansible_connection: local
        ansible_become: false
        ansible_host: localhost
        ansible_user: ""
        ansible_password: ""
        ansible_ssh_pass: ""
        ansible_ssh_password: ""
        ansible_become_password: ""
        ansible_become_pass: ""

    - name: Skip the other hosts
      ansible.builtin.meta: end_play
