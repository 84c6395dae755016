---
- name: Check the answers
  ansible.builtin.import_tasks: judge.yml

- name: Leave the stage once no batch is due
  ansible.builtin.import_tasks: leave_stage.yml
