---
- name: Converge
  ansible.builtin.import_playbook: batchyard.hpc.pbs
