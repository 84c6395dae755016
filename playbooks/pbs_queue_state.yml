---
# short_description: Open, close or pause a PBS queue
# description:
#   - It works on one server. If the group has more, choose with C(--limit).
# groups: [pbsserver]
# guide: docs/pbs.md#take-a-node-offline-or-close-a-queue
# variables:
#   op_queue:
#     type: str
#     required: true
#     description: A queue that exists.
#   op_state:
#     type: str
#     required: true
#     choices: [open, closed, paused]
#     description: A closed queue takes no new jobs (C(enabled) is false), and a paused one starts none (C(started) is
#       false). C(open) sets both to true.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.pbs_queue_state -e 'op_queue=long op_state=paused'

- name: Check the request
  hosts: localhost:all
  gather_facts: false
  tasks:
    - name: Check the hosts
      ansible.builtin.import_tasks: tasks/one_pbs_server.yml

- name: Open, close or pause a queue
  hosts: pbsserver
  become: true
  gather_facts: false
  vars_files: [vars/pbs_client.yml]
  module_defaults:
    group/batchyard.hpc.pbs: "{{ __op_pbs_client }}"
  vars:
    __op_states:
      open: {enabled: true, started: true}
      closed: {enabled: false}
      paused: {started: false}
    __op_attributes: "{{ __op_states[op_state | trim | lower] }}"
  tasks:
    - name: Check that there is a queue and a state
      ansible.builtin.assert:
        that:
          - op_queue | default('', true) | trim != ''
          - op_state | default('') | trim | lower in __op_states
        fail_msg: Give op_queue, and op_state as open, closed or paused.
        quiet: true

    - name: Set the state
      ansible.builtin.import_tasks: tasks/set_pbs_queue.yml
