---
- name: Validate the whole declaration
  batchyard.hpc.pbs_validate:
    config: "{{ __pbsserver_config }}"
    timeout: "{{ pbsserver_timeout or omit }}"
  register: __pbsserver_checked

- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ pbsserver_packages }}"
  when: pbsserver_packages | default([], true) | length > 0
  register: __pbsserver_packages

- name: Keep the server's files in order, and the server running
  batchyard.hpc.pbs_service:
    for_role: pbsserver
    part_of: "{{ __pbsserver_checked.run }}"
    flavor: "{{ pbsserver_flavor | default('auto', true) | trim | lower }}"
    binpath: "{{ __pbsserver_options.binpath | default(omit) }}"
    pbsroot: "{{ __pbsserver_options.pbsroot | default(omit) }}"
    server_name: "{{ __pbsserver_options.server_name | default(omit) }}"
    env: "{{ __pbsserver_options.env | default(omit) }}"
    submitfilter: "{{ __pbsserver_options.submitfilter | default(omit) }}"
    ignoretorquecfg: "{{ __pbsserver_options.ignoretorquecfg | default(omit) }}"
    manage_service: "{{ omit if pbsserver_manage_service in [none, ''] else pbsserver_manage_service }}"
    service: "{{ pbsserver_service or omit }}"
    scheduler_service: "{{ pbsserver_scheduler_service or omit }}"
    wait: "{{ pbsserver_wait or omit }}"
    timeout: "{{ pbsserver_timeout or omit }}"
    trial: "{{ omit if pbs_trial in [none, ''] else pbs_trial }}"
    trial_user: "{{ pbs_trial_user or omit }}"
    trial_options: "{{ pbs_trial_options or omit }}"
    trial_timeout: "{{ pbs_trial_timeout or omit }}"
  register: __pbsserver_service

- name: Change the server, or undo all of it
  block:
    # A first start makes OpenPBS's workq.
    - name: Compare the declaration with the server as it now runs
      batchyard.hpc.pbs_validate:
        config: "{{ __pbsserver_config }}"
        timeout: "{{ pbsserver_timeout or omit }}"
        require_server: true
      when: not __pbsserver_checked.live or __pbsserver_service.restarted or __pbsserver_packages is changed
      register: __pbsserver_checked_again

    - name: Change what differs
      ansible.builtin.include_tasks: apply.yml
      when: __pbsserver_stages | length > 0
  rescue:
    - name: Undo the tasks before the one that failed
      batchyard.hpc.pbs_restore:
        part_of: "{{ __pbsserver_checked.run }}"
      register: __pbsserver_restored

    - name: Fail with the cause
      ansible.builtin.fail:
        msg: |-
          {{ ansible_failed_result.msg | default('A task failed.') }}
          {{ __pbsserver_restored.not_restored | join(' ') or "The role's earlier changes are undone." }}
