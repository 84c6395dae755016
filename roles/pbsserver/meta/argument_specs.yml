---
# An option that is empty by default states no default here, or Ansible would refuse null for it.
argument_specs:
  main:
    short_description: Run a Torque or OpenPBS server with declared queues, attributes and nodes
    description:
      - Validates the whole declaration, installs the site's packages, starts the server, and changes what differs.
      - If a step fails, those before it are undone too.
    version_added: 1.0.0
    author: The batchyard.hpc maintainers (@batchyard)
    options:
      pbsserver_attributes:
        description: The server's attributes. V(null) unsets one.
        type: dict
      pbsserver_extended_att:
        description:
          - Entries of C(attribute), C(operator) and C(value), for list members and attributes outside the table.
        type: list
        elements: dict
      pbsserver_purge_attributes:
        description: Unset the server's attributes that are not declared.
        type: bool
        default: false
      pbsserver_queues:
        description: Queues by name, as for M(batchyard.hpc.pbs_queue).
        type: dict
      pbsserver_purge_queues:
        description: Delete the queues that are not declared.
        type: bool
        default: false
      pbsserver_nodes:
        description: Nodes by name or range, as for M(batchyard.hpc.pbs_node).
        type: dict
      pbsserver_purge_nodes:
        description: Delete the nodes that are not declared.
        type: bool
        default: false
      pbsserver_resources:
        description: OpenPBS custom resources by name, as for M(batchyard.hpc.pbs_resource).
        type: dict
      pbsserver_hooks:
        description: OpenPBS hooks by name, as for M(batchyard.hpc.pbs_hook).
        type: dict
      pbsserver_sched:
        description: The attributes of OpenPBS's sched object, as for M(batchyard.hpc.pbs_sched).
        type: dict
      pbsserver_sched_config:
        description: Settings of OpenPBS's C(sched_config), as for M(batchyard.hpc.pbs_sched).
        type: dict
      pbsserver_sched_join_resources:
        description: Put each declared resource with a flag C(h), C(n), C(f) or C(q) on that file's C(resources:) line.
        type: bool
        default: true
      pbsserver_allow_empty:
        description: Let a purge run although nothing is declared.
        type: bool
        default: false
      pbsserver_quattor:
        description: The tree of Quattor's pbsserver component, instead of the variables that it covers.
        type: dict
      pbsserver_flavor:
        description: V(auto), V(torque) or V(openpbs). A stated flavour that the host does not have is refused.
        type: str
        default: auto
      pbsserver_pbsroot:
        description: The server's home directory. By default, the one that the installation names.
        type: str
      pbsserver_binpath:
        description: The directory of C(qmgr), C(qstat) and C(pbsnodes), if it is not a usual one.
        type: str
      pbsserver_server_name:
        description: The name in Torque's C(server_name) file, or OpenPBS's C(PBS_SERVER). Empty leaves it alone.
        type: str
      pbsserver_env:
        description: The whole of C(pbs_environment). Empty leaves the file alone.
        type: dict
      pbsserver_submitfilter:
        description: The text of Torque's submit filter. Empty removes a filter that the role put into C(torque.cfg).
        type: str
      pbsserver_ignoretorquecfg:
        description: Never touch C(torque.cfg).
        type: bool
        default: false
      pbsserver_packages:
        description: The site's own packages of Torque or OpenPBS. No distribution has any.
        type: list
        elements: str
      pbsserver_manage_service:
        description: Create Torque's database, and keep the server enabled and running.
        type: bool
        default: true
      pbsserver_service:
        description: The server's systemd unit. By default C(pbs_server) on Torque, and C(pbs) on OpenPBS.
        type: str
      pbsserver_scheduler_service:
        description: The unit of Torque's scheduler, such as C(pbs_sched), to keep running. Empty leaves it alone.
        type: str
      pbsserver_wait:
        description: Seconds to wait for a server to start and answer.
        type: int
        default: 300
      pbsserver_timeout:
        description: Seconds to wait for a PBS command.
        type: int
        default: 60
      pbs_trial:
        description: Prove a change with a user's job.
        type: bool
        default: true
      pbs_trial_user:
        description: Who submits it. By default whoever became root, or else the first ordinary account.
        type: str
      pbs_trial_options:
        description: More options for its C(qsub), as a list or a line.
        type: raw
      pbs_trial_timeout:
        description: Seconds that it may take.
        type: int
        default: 120
