---
- name: Apply the stages that have something to do
  module_defaults:
    group/batchyard.hpc.pbs:
      binpath: "{{ __pbsserver_options.binpath | default('') }}"
      flavor: "{{ __pbsserver_checked_again.flavor | default(__pbsserver_checked.flavor) }}"
      timeout: "{{ pbsserver_timeout or 60 }}"
      part_of: "{{ __pbsserver_checked.run }}"
  block:
    - name: Create and change custom resources
      batchyard.hpc.pbs_resource:
        resources: "{{ __pbsserver_stages.resources }}"
      when: __pbsserver_stages.resources is defined
      register: __pbsserver_resources

    - name: Unset the server's limits that would block those of the queues
      batchyard.hpc.pbs_server_attr:
        extended_att: "{{ __pbsserver_stages.server_before_queues }}"
      when: __pbsserver_stages.server_before_queues is defined
      register: __pbsserver_server_before_queues

    - name: Create and change queues
      batchyard.hpc.pbs_queue:
        queues: "{{ __pbsserver_stages.queues }}"
      when: __pbsserver_stages.queues is defined
      register: __pbsserver_queues

    - name: Set the server's attributes
      batchyard.hpc.pbs_server_attr:
        extended_att: "{{ __pbsserver_stages.server }}"
      when: __pbsserver_stages.server is defined
      register: __pbsserver_server

    - name: Create, change and delete nodes
      batchyard.hpc.pbs_node:
        nodes: "{{ __pbsserver_stages.nodes }}"
      when: __pbsserver_stages.nodes is defined
      register: __pbsserver_nodes

    - name: Set the server's attributes that need the nodes
      batchyard.hpc.pbs_server_attr:
        extended_att: "{{ __pbsserver_stages.server_after_nodes }}"
      when: __pbsserver_stages.server_after_nodes is defined
      register: __pbsserver_server_after_nodes

    - name: Set the scheduler's attributes and its sched_config
      batchyard.hpc.pbs_sched:
        attributes: "{{ __pbsserver_stages.sched.attributes | default(omit) }}"
        config: "{{ pbsserver_sched_config or omit }}"
        resources: "{{ __pbsserver_stages.sched.resources | default(omit) }}"
        absent_resources: "{{ __pbsserver_stages.sched.absent_resources | default(omit) }}"
        trial: "{{ omit if pbs_trial in [none, ''] else pbs_trial }}"
        trial_user: "{{ pbs_trial_user or omit }}"
        trial_options: "{{ pbs_trial_options or omit }}"
        trial_timeout: "{{ pbs_trial_timeout or omit }}"
      when: __pbsserver_stages.sched is defined
      register: __pbsserver_sched

    - name: Create, change and delete hooks
      batchyard.hpc.pbs_hook:
        hooks: "{{ pbsserver_hooks }}"
        trial: "{{ omit if pbs_trial in [none, ''] else pbs_trial }}"
        trial_user: "{{ pbs_trial_user or omit }}"
        trial_options: "{{ pbs_trial_options or omit }}"
        trial_timeout: "{{ pbs_trial_timeout or omit }}"
      when: __pbsserver_stages.hooks is defined
      register: __pbsserver_hooks

    - name: Delete queues
      batchyard.hpc.pbs_queue:
        queues: "{{ __pbsserver_stages.absent_queues }}"
      when: __pbsserver_stages.absent_queues is defined
      register: __pbsserver_absent_queues

    - name: Delete custom resources
      batchyard.hpc.pbs_resource:
        resources: "{{ __pbsserver_stages.absent_resources }}"
      when: __pbsserver_stages.absent_resources is defined
      register: __pbsserver_absent_resources
