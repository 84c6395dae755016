---
- name: Make the throwaway host look like a GPU node
  hosts: amd_gpu
  become: true
  gather_facts: false
  tasks:
    - name: Add a synthetic sysfs, and stand-ins for the kubelet and the plugin's package
      ansible.builtin.command:
        cmd: /opt/batchyard/tests/standins/amdgpu/prepare-node
        creates: /srv/sys
