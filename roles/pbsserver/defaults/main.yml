---
# meta/argument_specs.yml describes these.
pbsserver_attributes: {}
pbsserver_extended_att: []
pbsserver_purge_attributes: false
pbsserver_queues: {}
pbsserver_purge_queues: false
pbsserver_nodes: {}
pbsserver_purge_nodes: false
pbsserver_resources: {}
pbsserver_hooks: {}
pbsserver_sched: {}
pbsserver_sched_config: {}
pbsserver_sched_join_resources: true
pbsserver_allow_empty: false
pbsserver_quattor: {}
pbsserver_flavor: auto
pbsserver_pbsroot: ""
pbsserver_binpath: ""
pbsserver_server_name: ""
pbsserver_env: {}
pbsserver_submitfilter: ""
pbsserver_ignoretorquecfg: false
pbsserver_packages: []
pbsserver_manage_service: true
pbsserver_service: ""
pbsserver_scheduler_service: ""
pbsserver_wait: 300
pbsserver_timeout: 60
pbs_trial: true  # noqa: var-naming[no-role-prefix]
pbs_trial_user: ""  # noqa: var-naming[no-role-prefix]
pbs_trial_options: []  # noqa: var-naming[no-role-prefix]
pbs_trial_timeout: 120  # noqa: var-naming[no-role-prefix]
