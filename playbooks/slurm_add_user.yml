---
# short_description: Add a user to a Slurm account
# description:
#   - It runs on the first host of its group that it can reach, and says so if the inventory's C(purge) would remove the
#     user again.
# groups: [slurmdbd]
# guide: docs/slurm-accounting.md#daily-changes
# variables:
#   op_user:
#     type: str
#     required: true
#     description: The user's name.
#   op_account:
#     type: str
#     required: true
#     description: An account that exists.
#   op_partition:
#     type: str
#     description: The only partitions that the user gets there, with commas between them. By default all.
#   op_default:
#     type: bool
#     default: false
#     description: Make it the user's default account. A user's first account is the default in any case.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.slurm_add_user -e 'op_user=ana op_account=physics'

# On every host: a play on an empty group, or outside the limit, would succeed and do nothing.
- name: Check the request
  hosts: localhost:all
  gather_facts: false
  tasks:
    - name: Check that the run has a slurmdbd  # noqa: run-once[task]
      ansible.builtin.assert:
        that: groups.slurmdbd | default([]) | intersect(ansible_play_hosts_all) | length > 0
        fail_msg: This needs a host of the group slurmdbd.
        quiet: true
      run_once: true

    - name: Check the answers  # noqa: run-once[task]
      ansible.builtin.assert:
        that:
          - op_user | default(none) is string and op_user | trim != ''
          - op_account | default(none) is string and op_account | trim != ''
        fail_msg: Give op_user and op_account, each as text.
        quiet: true
      run_once: true

- name: Add the user, on the first slurmdbd's host that answers
  hosts: slurmdbd
  become: true
  gather_facts: false
  serial: 1
  vars:
    __op_declared: "{{ slurm_accounting | default({}, true) }}"
    __op_is_default: "{{ op_default | default(false, true) }}"
    __op_entry: "user {{ op_user | trim | lower }} in {{ op_account | trim | lower }}"
  module_defaults:
    batchyard.hpc.slurm_accounting:
      path: "{{ slurm_conf_path | default(omit, true) }}"
      cluster: "{{ __op_declared.cluster | default(omit, true) }}"
      slurm_config: "{{ slurm_config | default({}, true) }}"
  tasks:
    - name: Add the user to the account
      batchyard.hpc.slurm_accounting:
        create: false
        accounts: "{{ {op_account: {'users': {op_user: {'Partition': op_partition | default('', true)}}}} }}"
        users: "{{ {op_user: {'DefaultAccount': op_account}} if __op_is_default | bool else {} }}"
      ignore_unreachable: "{{ inventory_hostname != ansible_play_hosts_all | last }}"
      register: __op_added

    - name: Look at what the next deployment would do
      when: __op_added is not unreachable and __op_declared.purge | default([]) is truthy
      block:
        - name: Preview the inventory's accounting
          batchyard.hpc.slurm_accounting:
            qos: "{{ __op_declared.qos | default(omit, true) }}"
            root: "{{ __op_declared.root | default(omit) }}"
            accounts: "{{ __op_declared.accounts | default(omit, true) }}"
            users: "{{ __op_declared.users | default(omit, true) }}"
            purge: "{{ __op_declared.purge }}"
            force: true
          check_mode: true
          diff: false
          changed_when: false
          failed_when: false
          register: __op_next

        - name: Say that the purge would remove the user again
          ansible.builtin.debug:
            msg: >-
              The next Deploy {{ 'will' if __op_is_known else 'may' }} remove {{ __op_entry }} again, as
              slurm_accounting has a purge. Add the user to the inventory, or to one of the account's Unix groups.
          when: not __op_is_known or __op_removed | select('match', __op_entry | regex_escape ~ '( on |$)') | list is truthy
          vars:
            __op_is_known: "{{ __op_next.removed is defined and not (ansible_check_mode and __op_added is changed) }}"
            __op_removed: "{{ __op_next.removed }}"

    - name: Leave the other hosts alone
      ansible.builtin.meta: end_play
      when: __op_added is not unreachable
