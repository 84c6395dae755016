---
# No distribution packages Torque or OpenPBS. Name your own packages here, or install the server beforehand.
pbsserver_packages: []
pbsserver_flavor: torque

pbsserver_attributes:
  scheduling: true
  default_queue: feed
  query_other_jobs: true
  resources_default.walltime: "01:00:00"

pbsserver_queues:
  feed:
    attributes:
      queue_type: route
      route_destinations: [short, long]
      enabled: true
      started: true
  short:
    attributes:
      queue_type: execution
      Priority: 100
      resources_max: {walltime: "04:00:00", mem: 64gb}
      enabled: true
      started: true
  long:
    attributes:
      queue_type: execution
      max_running: 50
      resources_max: {walltime: "48:00:00", mem: 256gb}
      enabled: true
      started: true

# Each name must resolve on the server. On OpenPBS, np is resources_available.ncpus.
pbsserver_nodes:
  n[1-2]:
    attributes:
      np: 64
      properties: [ib]
