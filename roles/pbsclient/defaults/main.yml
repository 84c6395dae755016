---
# meta/argument_specs.yml describes these.
pbsclient_server: ""
pbsclient_submitfilter: ""
pbs_trial: true
pbs_trial_user: ""
pbs_trial_options: []
pbs_trial_timeout: 120
pbsclient_packages: []
pbsclient_flavor: auto
pbsclient_pbsroot: ""
pbsclient_binpath: ""
pbsclient_timeout: 60
