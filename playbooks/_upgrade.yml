---
- name: "{{ __batchyard_title | default('Upgrade Slurm') }}"
  hosts: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage | default('none')).hosts }}"
  serial: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage | default('none')).serial }}"
  strategy: linear
  become: true
  gather_facts: false
  tasks:
    - name: Upgrade the host
      ansible.builtin.import_tasks: tasks/maintain.yml
      vars:
        __batchyard_tasks: upgrade_slurm.yml

    - name: Leave the stage once no batch is due
      ansible.builtin.import_tasks: tasks/leave_stage.yml
