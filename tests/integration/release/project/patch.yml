---
- name: Leave a sign
  ansible.builtin.file:
    path: /var/tmp/patched-{{ ansible_facts.hostname }}
    state: directory
    mode: "0755"
