---
- name: Converge
  hosts: munge
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.munge
