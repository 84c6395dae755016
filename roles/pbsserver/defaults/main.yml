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
pbsserver_wait: 300
pbsserver_timeout: 60
