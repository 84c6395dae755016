---
- name: Verify with a user's job
  hosts: pbsmom
  become: true
  gather_facts: false
  environment:
    PATH: /opt/pbs/bin:/usr/local/bin:/usr/sbin:/usr/bin
  tasks:
    - name: Submit it
      ansible.builtin.command:
        cmd: runuser -u alice -- qsub -o /home/alice/molecule.out
        stdin: cat /var/tmp/last-user
      changed_when: true

    - name: Wait for its output, which shows that the prologue ran
      ansible.builtin.wait_for:
        path: /home/alice/molecule.out
        search_regex: alice
        timeout: 60
