---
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
