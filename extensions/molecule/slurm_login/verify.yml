---
- name: Verify
  hosts: slurm_login
  become: true
  gather_facts: false
  tasks:
    - name: Run a job as an ordinary user, and see that it passed through the filter
      ansible.builtin.command:
        cmd: runuser --user=nobody -- srun --chdir=/tmp printenv SLURM_JOB_NAME
      timeout: 120
      changed_when: false
      register: job
      failed_when: job.stdout != "filtered"
