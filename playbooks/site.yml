---
- name: Slurm
  ansible.builtin.import_playbook: slurm.yml

- name: PBS
  ansible.builtin.import_playbook: pbs.yml

- name: AMD GPUs
  ansible.builtin.import_playbook: amd_gpu.yml
