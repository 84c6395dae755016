---
- name: Verify
  ansible.builtin.import_playbook: ../slurmd/verify.yml
