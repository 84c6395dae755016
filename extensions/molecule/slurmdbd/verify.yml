---
- name: Verify
  hosts: slurmctld
  become: true
  gather_facts: false
  tasks:
    - name: Run a declared user's job
      ansible.builtin.command:
        cmd: runuser --user=alice -- srun --chdir=/tmp --job-name=declared --time=1 --licenses=solver:2 true
      timeout: 120
      changed_when: false

    - name: See it in the database
      ansible.builtin.command: sacct -nPX --allusers --name=declared --format=User,Account,State
      changed_when: false
      register: recorded
      until: recorded.stdout == "alice|physics|COMPLETED"
      retries: 30
      delay: 1

    - name: See an undeclared user turned away, and jobs over a limit
      ansible.builtin.command:
        cmd: runuser --user={{ item.user }} -- sbatch --chdir=/tmp {{ item.options }} --wrap=true
      changed_when: false
      register: refused
      failed_when: refused.rc == 0 or item.words not in refused.stderr
      loop:
        - {user: nobody, options: --time=1, words: Invalid account}
        - {user: alice, options: --time=61, words: AssocMaxWallDurationPerJobLimit}
        - {user: alice, options: --time=1 --licenses=solver:3, words: QOSMaxLicensePerJob}
