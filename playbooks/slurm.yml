---
- name: Survey, change and prove the Slurm cluster
  ansible.builtin.import_playbook: _slurm.yml

- name: Sum up
  ansible.builtin.import_playbook: _summary.yml
