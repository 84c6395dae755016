---
- name: Run a host's tasks, and let the run go on if they fail
  when: __batchyard_due
  vars:
    __batchyard_due: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage).order | length > 0 }}"
  block:
    - name: Include the tasks
      ansible.builtin.include_tasks: "{{ __batchyard_tasks }}"
  rescue:
    # Every user can read a node's reason, and the message of a site's task may hold a secret.
    - name: Keep the failure for the report
      ansible.builtin.set_fact:
        __batchyard_failure_maintenance:
          failed: true
          msg: >-
            {{ ansible_failed_result.msg if ansible_failed_task.action is match('batchyard[.]hpc[.]')
            else 'the task "' ~ (ansible_failed_task.name or ansible_failed_task.action) ~ '" has failed' }}
  always:
    - name: Note the outcome
      batchyard.hpc.cluster_step:
        stage: "{{ __batchyard_stage }}"
        roles: [maintenance]

- name: Check the answers
  ansible.builtin.import_tasks: judge.yml
