---
- name: Slurm
  ansible.builtin.import_playbook: slurm.yml
