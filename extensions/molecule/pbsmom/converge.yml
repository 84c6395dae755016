---
- name: Converge
  hosts: pbsmom
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.pbsmom
