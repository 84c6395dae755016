---
# With localhost and all, the play has a host in an empty inventory and under --limit. Only the first host runs it.
- name: Sum up
  hosts: localhost:all
  serial: 1
  strategy: linear
  gather_facts: false
  tasks:
    - name: Make the summary
      batchyard.hpc.site_report:
        need_hosts: "{{ __batchyard_need_hosts | default(false) }}"
      register: __batchyard_summary

    - name: Publish it as an artifact
      ansible.builtin.set_stats:
        data: "{{ {__batchyard_artifact | default('site_report'): __batchyard_summary.report} }}"
        aggregate: false

    - name: Fail if the run has
      ansible.builtin.fail:
        msg: See the summary.
      when: __batchyard_summary.fails

    - name: Skip the other hosts
      ansible.builtin.meta: end_play
