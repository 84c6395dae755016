---
# meta/argument_specs.yml describes these.
pbsclient_server: ""
pbsclient_submitfilter: ""
pbs_trial: true  # noqa: var-naming[no-role-prefix]
pbs_trial_user: ""  # noqa: var-naming[no-role-prefix]
pbs_trial_options: []  # noqa: var-naming[no-role-prefix]
pbs_trial_timeout: 120  # noqa: var-naming[no-role-prefix]
pbsclient_packages: []
pbsclient_flavor: auto
pbsclient_pbsroot: ""
pbsclient_binpath: ""
pbsclient_timeout: 60
