---
# short_description: Write the variables that describe a running cluster
# description:
#   - It changes no host, and overwrites no file. With a vault password it also writes the secrets, encrypted.
#   - Its report is also the artifact C(adopt_report).
# groups: [slurmctld, slurmd, slurm_login, slurmdbd, pbsserver]
# guide: docs/adopting.md
# variables:
#   adopt_dir:
#     type: path
#     description: The directory on the control node that gets the files. By default the inventory's.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.adopt --ask-vault-pass -e adopt_dir=adopted

# Hosts in none of the roles' groups are skipped without a connection.
- name: Read the cluster
  hosts: all
  strategy: linear
  become: true
  gather_facts: false
  ignore_errors: true
  ignore_unreachable: true
  tasks:
    - name: Read the host's settings, files and scripts
      batchyard.hpc.adopt_read:
      no_log: true

# With localhost and all, the play has a host in an empty inventory and under --limit. Only the first host runs it.
- name: Write the inventory's files
  hosts: localhost:all
  serial: 1
  gather_facts: false
  tasks:
    - name: Compare the hosts, and write the variables
      batchyard.hpc.adopt_write:
        directory: "{{ adopt_dir | default(omit, true) }}"
      register: __adopt

    - name: Publish the report as an artifact
      ansible.builtin.set_stats:
        data:
          adopt_report: "{{ __adopt.report }}"
        aggregate: false

    - name: Fail if nothing could be written
      ansible.builtin.fail:
        msg: See what is refused, above.
      when: __adopt.report.refused is truthy

    - name: Skip the other hosts
      ansible.builtin.meta: end_play
