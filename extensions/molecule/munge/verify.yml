---
- name: Verify
  hosts: munge
  gather_facts: false
  tasks:
    - name: Make a credential on the first host  # noqa: run-once[task]
      ansible.builtin.command: munge --string=hello
      run_once: true
      changed_when: false
      register: credential

    - name: Decode it on every host
      ansible.builtin.command:
        cmd: unmunge --no-output
        stdin: "{{ credential.stdout }}"
      changed_when: false
