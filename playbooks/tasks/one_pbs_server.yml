---
# For a play on every host: one on an empty group, or outside the limit, would succeed and do nothing.
- name: Check that the run has one PBS server  # noqa: run-once[task]
  ansible.builtin.assert:
    that: __op_servers | length == 1
    fail_msg: >-
      This needs exactly one host of the group pbsserver, and has {{ __op_servers | sort | join(', ') or 'none' }}.
      The run's limit chooses among servers.
    quiet: true
  run_once: true
  vars:
    __op_servers: "{{ groups.pbsserver | default([]) | intersect(ansible_play_hosts_all) }}"
