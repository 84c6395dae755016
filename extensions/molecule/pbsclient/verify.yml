---
- name: Verify with a user's jobs
  hosts: pbsclient
  become: true
  gather_facts: false
  tasks:
    - name: Submit one that the filter passes, and one that it rejects
      ansible.builtin.command:
        cmd: runuser -u alice -- qsub -h
        stdin: echo {{ item }}
      loop: [allowed, forbidden]
      register: scenario_job
      changed_when: true
      failed_when: (scenario_job.rc == 0) != (item == 'allowed')
