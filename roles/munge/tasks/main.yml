---
- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ munge_packages or omit }}"
    debian: [munge]
    redhat: [munge]
  when: munge_manage_packages | bool
  register: __munge_packages

- name: Run munge with the key
  batchyard.hpc.munge_service:
    for_role: munge
    key: "{{ munge_key or omit }}"
    force: "{{ munge_force }}"
  register: __munge_service
