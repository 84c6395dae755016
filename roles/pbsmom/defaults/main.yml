---
# meta/argument_specs.yml describes these.
pbsmom_server: ""
pbsmom_config: {}
pbsmom_resources: {}
pbsmom_node_name: ""
pbsmom_prologue: ""
pbsmom_prologue_source: ""
pbsmom_epilogue: ""
pbsmom_epilogue_source: ""
pbsmom_absent_scripts: []
pbsmom_canary: true
pbsmom_canary_wait: 0
pbsmom_service: ""
pbsmom_wait: 120
pbsmom_packages: []
pbsmom_flavor: auto
pbsmom_pbsroot: ""
pbsmom_binpath: ""
pbsmom_timeout: 60
