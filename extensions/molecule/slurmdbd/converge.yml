---
# An imported playbook does not see the group_vars beside this one.
- name: Load the scenario's variables
  hosts: slurmctld:slurmd:slurmdbd
  gather_facts: false
  tasks:
    - name: Read them
      ansible.builtin.include_vars: group_vars/all.yml

- name: Converge
  ansible.builtin.import_playbook: batchyard.hpc.site
