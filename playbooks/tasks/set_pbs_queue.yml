---
- name: Change the queue
  batchyard.hpc.pbs_queue:
    name: "{{ op_queue | trim }}"
    attributes: "{{ __op_attributes }}"
    create: false

- name: Compare the queue with the inventory
  batchyard.hpc.pbs_queue:
    queues: "{{ {op_queue | trim: pbsserver_queues[op_queue | trim]} }}"
  check_mode: true
  changed_when: false
  # The change is made. A fault in the inventory is for validate and deploy to report.
  failed_when: false
  when: op_queue | trim in pbsserver_queues | default({}, true) and not ansible_check_mode
  register: __op_declared

- name: Say what will not last
  ansible.builtin.debug:
    msg: "The next deploy goes back to the inventory: {{ __op_declared.changes | join('; ') }}"
  when: __op_declared.changes | default([]) | length > 0
