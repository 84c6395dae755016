---
# short_description: Drain Slurm nodes, or resume them
# description:
#   - It runs on the first controller that it can reach. Running jobs go on, and it names the nodes that still have
#     some.
# groups: [slurmctld]
# guide: docs/slurm.md#drain-a-node
# variables:
#   op_nodes:
#     type: str
#     required: true
#     description: Names and ranges of nodes, on one line or several. If one does not exist, none is changed.
#   op_state:
#     type: str
#     required: true
#     choices: [offline, online]
#     description: C(offline) drains them. C(online) resumes those that are drained or down, and clears the reason.
#   op_reason:
#     type: str
#     description:
#       - Why, which C(offline) needs. It replaces the node's C(Reason).
#       - A bare number, time or date is refused where YAML may have changed it, so write C(ticket 0755).
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.slurm_node_state -e 'op_nodes=n[017-020] op_state=online'

# On every host: a play on an empty group, or outside the limit, would succeed and do nothing.
- name: Check the request
  hosts: localhost:all
  gather_facts: false
  tasks:
    - name: Check that the run has a controller  # noqa: run-once[task]
      ansible.builtin.assert:
        that: groups.slurmctld | default([]) | intersect(ansible_play_hosts_all) | length > 0
        fail_msg: This needs a host of the group slurmctld. Name the nodes in op_nodes, not in the run's limit.
        quiet: true
      run_once: true

    - name: Check the answers
      ansible.builtin.import_tasks: tasks/check_node_request.yml

- name: Take Slurm nodes offline or bring them back, on the first controller that answers
  hosts: slurmctld
  become: true
  gather_facts: false
  serial: 1
  tasks:
    - name: Drain or resume the nodes
      batchyard.hpc.slurm_node_state:
        name: "{{ op_nodes }}"
        state: "{{ 'drain' if op_state | trim | lower == 'offline' else 'resume' }}"
        # Without the filter, ansible-core before 2.19 would make a list of the reason [4711].
        reason: "{{ op_reason | default('', true) | string }}"
        conf: "{{ slurm_conf_path | default(omit, true) }}"
      ignore_unreachable: "{{ inventory_hostname != ansible_play_hosts_all | last }}"
      register: __op_nodes

    - name: Name the nodes that still have jobs
      ansible.builtin.debug:
        msg: "Jobs still run on {{ __op_nodes.busy }}."
      when: op_state | trim | lower == 'offline' and __op_nodes.busy | default('') != ''

    - name: Leave the other controllers alone
      ansible.builtin.meta: end_play
      when: __op_nodes is not unreachable
