---
- name: Forget the failure of an earlier play  # noqa: var-naming[no-jinja]
  ansible.builtin.set_fact:
    "__batchyard_failure_{{ __batchyard_role }}": {}
  when: query('ansible.builtin.varnames', '^__batchyard_failure_') | length > 0

- name: Run a role, and let the run go on if it fails
  block:
    - name: Run the role
      ansible.builtin.include_role:
        name: "batchyard.hpc.{{ __batchyard_role }}"
  rescue:
    - name: Keep the failure for the report  # noqa: var-naming[no-jinja]
      ansible.builtin.set_fact:
        "__batchyard_failure_{{ __batchyard_role }}":
          failed: true
          msg: "{{ ansible_failed_result.msg | default('') }}"
          module_stderr: "{{ ansible_failed_result.module_stderr | default('') }}"
          faults: "{{ ansible_failed_result.faults | default([]) }}"
          argument_errors: "{{ ansible_failed_result.argument_errors | default([]) }}"
