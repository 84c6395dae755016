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
    flavor: "{{ pbsserver_flavor | default('auto', true) | trim | lower }}"
    binpath: "{{ __pbsserver_options.binpath | default(omit) }}"
    pbsroot: "{{ __pbsserver_options.pbsroot | default(omit) }}"
    server_name: "{{ __pbsserver_options.server_name | default(omit) }}"
    env: "{{ __pbsserver_options.env | default(omit) }}"
    submitfilter: "{{ __pbsserver_options.submitfilter | default(omit) }}"
    ignoretorquecfg: "{{ __pbsserver_options.ignoretorquecfg | default(omit) }}"
    manage_service: "{{ omit if pbsserver_manage_service in [none, ''] else pbsserver_manage_service }}"
    service: "{{ pbsserver_service or omit }}"
    wait: "{{ pbsserver_wait or omit }}"
    timeout: "{{ pbsserver_timeout or omit }}"
  register: __pbsserver_service

# A first start makes OpenPBS's workq, and a restart loses its comments and offline states.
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
