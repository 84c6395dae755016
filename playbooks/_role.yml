---
# A stage that is one role, on the hosts where its preview found something to change.
- name: "{{ __batchyard_title | default('Run a role') }}"
  hosts: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage | default('none')).hosts }}"
  serial: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage | default('none')).serial }}"
  strategy: linear
  become: true
  gather_facts: false
  ignore_unreachable: true
  vars:
    __batchyard_role: "{{ __batchyard_stage }}"
  tasks:
    - name: Run the role
      ansible.builtin.import_tasks: tasks/run_role.yml

    - name: Note what it has changed
      batchyard.hpc.cluster_step:
        stage: "{{ __batchyard_stage }}"
        roles: ["{{ __batchyard_role }}"]

    - name: Check the answers
      ansible.builtin.import_tasks: tasks/settle.yml
