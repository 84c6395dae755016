---
- name: Preview a role on the hosts that answer
  when: __drift_contact.ping is defined
  block:
    - name: Preview the role
      ansible.builtin.import_role:
        name: "batchyard.hpc.{{ __drift_role }}"
  rescue:
    - name: Keep the refusal for the report  # noqa: var-naming[no-jinja]
      ansible.builtin.set_fact:
        "__drift_refusal_{{ __drift_role }}":
          failed: true
          msg: "{{ ansible_failed_result.msg | default('') }}"
          module_stderr: "{{ ansible_failed_result.module_stderr | default('') }}"
          faults: "{{ ansible_failed_result.faults | default([]) }}"
          argument_errors: "{{ ansible_failed_result.argument_errors | default([]) }}"
