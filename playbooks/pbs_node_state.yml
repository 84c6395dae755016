---
- name: Check the request
  hosts: localhost:all
  gather_facts: false
  tasks:
    - name: Check the hosts
      ansible.builtin.import_tasks: tasks/one_pbs_server.yml

    - name: Check the answers
      ansible.builtin.import_tasks: tasks/check_node_request.yml

- name: Take PBS nodes offline, or bring them back
  hosts: pbsserver
  become: true
  gather_facts: false
  vars_files: [vars/pbs_client.yml]
  module_defaults:
    group/batchyard.hpc.pbs: "{{ __op_pbs_client }}"
  vars:
    __op_offline: "{{ op_state | trim | lower == 'offline' }}"
  tasks:
    - name: Ask which PBS this is
      batchyard.hpc.pbs_info:
      register: __op_server

    - name: Set the nodes' state and reason
      batchyard.hpc.pbs_node:
        name: "{{ op_nodes }}"
        attributes: >-
          {{ {'state': 'offline' if __op_offline else 'free',
              'note' if __op_server.flavor == 'torque' else 'comment': op_reason.split() | join(' ') if __op_offline else none} }}
        create: false
