---
# short_description: Take PBS nodes offline, or bring them back
# description:
#   - Running jobs go on.
#   - It works on one server. If the group has more, choose with C(--limit).
# groups: [pbsserver]
# guide: docs/pbs.md#take-a-node-offline-or-close-a-queue
# variables:
#   op_nodes:
#     type: str
#     required: true
#     description: Names and ranges of nodes, on one line or several. If one does not exist, none is changed.
#   op_state:
#     type: str
#     required: true
#     choices: [offline, online]
#     description: C(offline) closes them to new jobs. C(online) opens them, and clears the reason.
#   op_reason:
#     type: str
#     description:
#       - Why, which C(offline) needs. It replaces Torque's C(note) or OpenPBS's C(comment).
#       - A bare number, time or date is refused where YAML may have changed it, so write C(ticket 0755).
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.pbs_node_state -e 'op_nodes=n[017-020] op_state=online'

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
