---
- name: Install Slurm
  ansible.builtin.import_tasks: install.yml

- name: Install the scripts
  ansible.builtin.import_tasks: scripts.yml

- name: Run slurmd
  ansible.builtin.import_tasks: service.yml
