---
# One stage of a change to a cluster. No host fails in Ansible's eyes before the summary: a failed or lost batch
# would end the playbook, and with it the undo. The step notes each answer, and the control node checks them by value.
- name: "{{ __batchyard_title | default('Change the cluster') }}"
  hosts: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage | default('none')).hosts }}"
  serial: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage | default('none')).serial }}"
  strategy: linear
  become: true
  gather_facts: false
  ignore_errors: true
  ignore_unreachable: true
  tasks:
    - name: Do the host's step
      batchyard.hpc.cluster_step:
        stage: "{{ __batchyard_stage }}"
        drift: "{{ __batchyard_drift | default(false) }}"

    - name: Check the answers
      ansible.builtin.import_tasks: tasks/settle.yml
