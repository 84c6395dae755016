---
scenario_flavor: "{{ pbs_tests_flavor | default(inventory_hostname) }}"
scenario_node:
  torque: {np: 64, properties: [ib, bigmem]}
  openpbs: {resources_available: {ncpus: 64, ngpus: 4}}

pbsserver_env:
  PATH: /bin:/usr/bin
  TZ: UTC
pbsserver_resources: "{{ {'ngpus': {'type': 'long', 'flag': 'nh'}} if scenario_flavor == 'openpbs' else {} }}"
pbsserver_attributes:
  scheduling: true
  default_queue: feed
  comment: "two words, it's # 1"
pbsserver_queues:
  feed:
    attributes: {queue_type: route, route_destinations: [short, long], enabled: true, started: true}
  short:
    attributes: {queue_type: execution, resources_max.walltime: 3600, enabled: true, started: true}
  long:
    attributes: {queue_type: execution, resources_max.walltime: "48:00:00", acl_users: [bob, alice]}
pbsserver_purge_queues: true
pbsserver_nodes:
  n[1-3]:
    attributes: "{{ scenario_node[scenario_flavor] }}"
pbsserver_purge_nodes: true
