---
- name: Check the answers, and ask the scheduler where that is due  # noqa: run-once[task]
  batchyard.hpc.cluster_settle:
    stage: "{{ __batchyard_stage }}"
    asker: "{{ item }}"
    first: "{{ ansible_loop.first }}"
  run_once: true
  delegate_to: "{{ item }}"
  loop: "{{ query('batchyard.hpc.cluster_stage', 'askers') }}"
  loop_control:
    extended: true
