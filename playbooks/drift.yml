---
# short_description: Report where the hosts differ from the inventory
# description:
#   - It changes no host, and publishes its report as the artifact C(drift_report). Give its variables with C(-e) or in
#     C(group_vars/all).
# groups: [slurmctld, slurmd, slurm_login, slurmdbd, pbsserver, pbsmom, pbsclient, amd_gpu]
# guide: docs/drift.md
# variables:
#   drift_fail:
#     type: bool
#     default: false
#     description: Fail unless every host is clean. One that refuses or is unreachable is not clean.
#   drift_json:
#     type: path
#     description: A file on the control node for the whole report. The printed table stops at 40 lines a section.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.drift -e drift_json=reports/drift.json

# The survey of site.yml, which changes nothing, and a report. No host's failure ends the run.
- name: Survey the GPU nodes
  ansible.builtin.import_playbook: _preview.yml
  vars:
    __batchyard_drift: true

- name: Survey the hosts
  ansible.builtin.import_playbook: _stage.yml
  vars:
    __batchyard_stage: survey
    __batchyard_title: Survey the hosts
    __batchyard_drift: true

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

    - name: Skip the other hosts
      ansible.builtin.meta: end_play
