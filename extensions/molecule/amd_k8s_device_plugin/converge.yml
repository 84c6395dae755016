---
- name: Converge
  hosts: amd_gpu
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.amd_k8s_device_plugin
