---
# short_description: Set the limits of a PBS queue
# description:
#   - Give at least one limit. One that is blank or not given is left alone, and C(none) removes one.
#   - It works on one server. If the group has more, choose with C(--limit).
# groups: [pbsserver]
# guide: docs/pbs.md#take-a-node-offline-or-close-a-queue
# variables:
#   op_queue:
#     type: str
#     required: true
#     description: A queue that exists.
#   op_walltime:
#     type: str
#     description: C(resources_max.walltime), with all three parts, as in C(48:00:00). A bare C(48), which PBS would
#       take for seconds, is refused. C(72:00) is 72 minutes.
#   op_mem:
#     type: str
#     description: C(resources_max.mem), with its unit, as in C(256gb).
#   op_ncpus:
#     type: str
#     description: C(resources_max.ncpus).
#   op_max_running:
#     type: str
#     description: C(max_running).
#   op_max_user_run:
#     type: str
#     description: C(max_user_run).
#   op_max_run:
#     type: str
#     description: OpenPBS's C(max_run), as in C([u:PBS_GENERIC=5]). It replaces the whole list, and cannot be mixed
#       with the two above.
#   op_users:
#     type: str
#     description: C(acl_users), and C(acl_user_enable) with it. The names, on one line or several, replace the whole
#       list.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.pbs_queue_limits -e 'op_queue=long op_mem=256gb op_max_running=none'

- name: Check the request
  hosts: localhost:all
  gather_facts: false
  tasks:
    - name: Check the hosts
      ansible.builtin.import_tasks: tasks/one_pbs_server.yml

- name: Set a queue's limits
  hosts: pbsserver
  become: true
  gather_facts: false
  vars_files: [vars/pbs_client.yml]
  module_defaults:
    group/batchyard.hpc.pbs: "{{ __op_pbs_client }}"
  vars:
    __op_limits: "{{ __op_answers | batchyard.hpc.answered }}"
    __op_answers:
      resources_max.walltime: "{{ op_walltime | default('') }}"
      resources_max.mem: "{{ op_mem | default('') }}"
      resources_max.ncpus: "{{ op_ncpus | default('') }}"
      max_running: "{{ op_max_running | default('') }}"
      max_user_run: "{{ op_max_user_run | default('') }}"
      max_run: "{{ op_max_run | default('') }}"
      # PBS would take "alice bob" for one name, and let neither in.
      acl_users: "{{ op_users.split() | join(', ') if op_users | default(none) is string else op_users | default('') }}"
    # PBS ignores the list without this switch, and with the switch but no list lets nobody in.
    __op_access: "{{ {'acl_user_enable': __op_limits.acl_users is not none or none} if 'acl_users' in __op_limits else {} }}"
    __op_attributes: "{{ __op_limits | combine(__op_access) }}"
  tasks:
    - name: Check that there is a queue and a limit
      ansible.builtin.assert:
        that:
          - op_queue | default('', true) | trim != ''
          - __op_limits | length > 0
        fail_msg: Give op_queue, and at least one limit such as op_walltime.
        quiet: true

    # PBS would take 48 for seconds and 256 for bytes. YAML turns 1:00:00 into 3600, so that and more must pass.
    - name: Check that the amounts have units
      ansible.builtin.assert:
        that:
          - op_walltime | default('') | trim is match('(?i)(|none|[0-9]+:[0-9]+:[0-9]+)$') or op_walltime | int >= 3600
          - op_mem | default('') | trim is not match('[0-9]+$')
        fail_msg: Write op_walltime as hours, minutes and seconds (48:00:00), and op_mem with a unit (256gb).
        quiet: true

    - name: Set the limits
      ansible.builtin.import_tasks: tasks/set_pbs_queue.yml
