---
- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ pbsclient_packages }}"
  when: pbsclient_packages | default([], true) | length > 0
  register: __pbsclient_packages

- name: Let users submit from this host
  batchyard.hpc.pbs_client:
    for_role: pbsclient
    server: "{{ pbsclient_server or omit }}"
    submitfilter: "{{ pbsclient_submitfilter or omit }}"
    pbsroot: "{{ pbsclient_pbsroot or omit }}"
    binpath: "{{ pbsclient_binpath or omit }}"
    timeout: "{{ pbsclient_timeout or omit }}"
    flavor: "{{ pbsclient_flavor | default('auto', true) | trim | lower }}"
    trial: "{{ omit if pbs_trial in [none, ''] else pbs_trial }}"
    trial_user: "{{ pbs_trial_user or omit }}"
    trial_options: "{{ pbs_trial_options or omit }}"
    trial_timeout: "{{ pbs_trial_timeout or omit }}"
  register: __pbsclient_client
