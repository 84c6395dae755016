---
- name: Verify
  hosts: slurmd
  become: true
  gather_facts: false
  tasks:
    - name: Run a job
      ansible.builtin.import_tasks: tasks/job.yml
