---
scenario_flavor: openpbs
pbsserver_attributes: {default_queue: batch}
pbsserver_queues:
  batch:
    attributes: {queue_type: execution, enabled: true, started: true}
pbsserver_nodes:
  pbs1: {}

pbsmom_server: pbs1
pbsmom_config:
  usecp: ["*:/home /home"]
  restrict_user: false
pbsmom_prologue: |
  #!/bin/sh
  echo "$2" > /var/tmp/last-user
