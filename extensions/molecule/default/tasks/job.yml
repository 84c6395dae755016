---
- name: Run a batch job on this node as an ordinary user
  ansible.builtin.command:
    argv:
      - runuser
      - --user=nobody
      - --
      - sbatch
      - --wait
      - --parsable
      - --chdir=/tmp
      - --nodelist={{ inventory_hostname }}
      - --wrap=true
  timeout: 120
  changed_when: false
  register: job

- name: See that each script ran for that job, in order
  ansible.builtin.command: journalctl --quiet --output=cat --identifier=slurm-scripts
  changed_when: false
  register: journal
  until: journal.stdout | regex_findall('(.+) of job ' ~ job.stdout ~ ' ran') == expected_scripts
  retries: 10
  delay: 1

- name: Look at the spool directory
  ansible.builtin.stat:
    path: "{{ expected_spool.path }}"
  register: spool
  failed_when: spool.stat.pw_name != expected_spool.owner or spool.stat.mode != "0755"
