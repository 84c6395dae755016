---
- name: Converge
  hosts: pbsserver
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.pbsserver
