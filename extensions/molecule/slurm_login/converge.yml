---
- name: Converge
  hosts: slurm_login
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.munge
    - batchyard.hpc.slurm_login
