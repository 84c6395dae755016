---
- name: Set up a host that is both the controller and the only node
  hosts: slurmctld
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.munge
    - batchyard.hpc.slurmctld
    - batchyard.hpc.slurmd
