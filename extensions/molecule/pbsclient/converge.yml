---
- name: Converge
  hosts: pbsclient
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.pbsclient
