---
scenario_flavor: torque
pbsserver_attributes: {default_queue: batch, submit_hosts: [login1]}
pbsserver_queues:
  batch:
    attributes: {queue_type: execution, enabled: true, started: true}

pbsclient_server: pbs1
pbsclient_submitfilter: |
  #!/bin/sh
  script=$(cat)
  case $script in *forbidden*) exit 1 ;; esac
  echo "$script"
