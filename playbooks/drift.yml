---
# The roles of site.yml, in check mode whatever the command line says. No host's failure ends the run.
- name: Find the hosts that answer
  hosts: slurmctld:slurmd:pbsserver:amd_gpu
  become: true
  gather_facts: false
  check_mode: true
  ignore_unreachable: true
  tasks:
    - name: Make contact, so that a dead host costs one timeout only
      ansible.builtin.ping:
      register: __drift_contact
      ignore_errors: true

- name: Preview munge
  hosts: slurmctld:slurmd
  become: true
  gather_facts: false
  check_mode: true
  ignore_unreachable: true
  vars:
    __drift_role: munge
  tasks:
    - name: Preview the role
      ansible.builtin.import_tasks: tasks/drift_role.yml

- name: Preview the Slurm controllers
  hosts: slurmctld
  become: true
  gather_facts: false
  check_mode: true
  ignore_unreachable: true
  vars:
    __drift_role: slurmctld
    # A full run puts the scripts on every node first.
    slurmctld_scripts_on: "{{ groups.slurmd | default([]) }}"
  tasks:
    - name: Preview the role
      ansible.builtin.import_tasks: tasks/drift_role.yml

- name: Preview the Slurm nodes
  hosts: slurmd
  become: true
  gather_facts: false
  check_mode: true
  ignore_unreachable: true
  vars:
    __drift_role: slurmd
  tasks:
    - name: Preview the role
      ansible.builtin.import_tasks: tasks/drift_role.yml

- name: Preview the PBS servers
  hosts: pbsserver
  become: true
  gather_facts: false
  check_mode: true
  ignore_unreachable: true
  vars:
    __drift_role: pbsserver
  tasks:
    - name: Preview the role
      ansible.builtin.import_tasks: tasks/drift_role.yml

- name: Preview the GPU nodes
  hosts: amd_gpu
  become: true
  gather_facts: false
  check_mode: true
  ignore_unreachable: true
  vars:
    __drift_role: amd_k8s_device_plugin
  tasks:
    - name: Preview the role
      ansible.builtin.import_tasks: tasks/drift_role.yml

# localhost is named so that an empty inventory fails, and all so that the play also has a host under --limit.
# Only the first host runs it.
- name: Report the drift
  hosts: localhost:all
  serial: 1
  gather_facts: false
  tasks:
    - name: Fold the hosts that differ alike
      batchyard.hpc.drift_report:
        json: "{{ drift_json | default(omit, true) }}"
      register: __drift

    # A workflow, which a sliced job is, keeps one job's value for each name.
    # So no clean slice says anything about drift_found, and each report also gets a name of its own.
    - name: Publish the report as an artifact
      ansible.builtin.set_stats:
        data: >-
          {{ {'drift_report': __drift.report}
             | combine({} if __drift.clean else {'drift_found': true})
             | combine({'drift_report_' ~ awx_job_id: __drift.report} if awx_workflow_job_id is defined else {}) }}
        aggregate: false

    - name: Fail unless every host is clean
      ansible.builtin.fail:
        msg: "{{ __drift.msg }}"
      when: drift_fail | default(false, true) | bool and not __drift.clean

    - name: Pass over the other hosts
      ansible.builtin.meta: end_play
