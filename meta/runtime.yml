---
requires_ansible: ">=2.15.0"
action_groups:
  pbs:
    - pbs_hook
    - pbs_info
    - pbs_node
    - pbs_queue
    - pbs_resource
    - pbs_sched
    - pbs_server_attr
