---
- name: Check that there are nodes and a state  # noqa: run-once[task]
  ansible.builtin.assert:
    that:
      - op_nodes | default('', true) | trim != ''
      - op_state | default('') | trim | lower in ['offline', 'online']
    fail_msg: Give op_nodes, and op_state as offline or online.
    quiet: true
  run_once: true

- name: Check that there is a reason  # noqa: run-once[task]
  ansible.builtin.assert:
    that: op_reason | default(none) is string and op_reason | trim != ''
    fail_msg: >-
      To take nodes offline, give op_reason in words. A bare number, time or date is not enough,
      as YAML may have changed it: write "ticket 4711".
    quiet: true
  run_once: true
  when: op_state | trim | lower == 'offline'
