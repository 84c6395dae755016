---
- name: Look for missing packages
  batchyard.hpc.missing_packages:
    names: "{{ munge_packages or omit }}"
    debian: [munge]
    redhat: [munge]
  when: munge_manage_packages | bool
  register: __munge_packages

- name: Install the missing packages
  ansible.builtin.package:
    name: "{{ __munge_packages.missing }}"
    use: "{{ __munge_packages.manager }}"
    update_cache: true
  when: __munge_packages.missing | default([]) | length > 0 and __munge_packages is not changed

- name: Run munge with the key
  batchyard.hpc.munge_service:
    key: "{{ munge_key or omit }}"
    force: "{{ munge_force }}"
  register: __munge_service
