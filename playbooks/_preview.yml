---
# The survey of the hosts whose roles run as tasks: those roles in check mode, whatever the command line says.
- name: Survey the GPU nodes
  hosts: "{{ lookup('batchyard.hpc.cluster_stage', 'preview').hosts }}"
  strategy: linear
  become: true
  gather_facts: false
  check_mode: true
  ignore_unreachable: true
  vars:
    __batchyard_roles: "{{ lookup('batchyard.hpc.cluster_stage', 'preview').roles }}"
  tasks:
    - name: Make contact, so that a dead host costs one timeout only
      ansible.builtin.ping:
      register: __batchyard_contact
      ignore_errors: true

    - name: Preview each role
      ansible.builtin.include_tasks: tasks/run_role.yml
      loop: "{{ __batchyard_roles if __batchyard_contact.ping is defined else [] }}"
      loop_control:
        loop_var: __batchyard_role

    - name: Note what they would change
      batchyard.hpc.cluster_step:
        stage: preview
        roles: "{{ __batchyard_roles }}"
        drift: "{{ __batchyard_drift | default(false) }}"
      check_mode: "{{ ansible_check_mode }}"
