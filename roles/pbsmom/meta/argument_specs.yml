---
# An option that is empty by default states no default here, or Ansible would refuse null for it.
argument_specs:
  main:
    short_description: Run a Torque or OpenPBS MoM with its config, prologue and epilogue
    description:
      - Installs the site's packages and the scripts, and has the MoM run on its config. It never ends a job.
    version_added: 1.1.0
    author: The batchyard.hpc maintainers (@batchyard)
    options:
      pbsmom_server:
        description: The server's name. Empty keeps the one that the host has.
        type: str
      pbsmom_config:
        description: Settings of C(mom_priv/config), as for M(batchyard.hpc.pbs_mom).
        type: dict
      pbsmom_resources:
        description: The static resources of that file.
        type: dict
      pbsmom_node_name:
        description: The name under which the server knows this host, if that is not its host name.
        type: str
      pbsmom_prologue:
        description: The prologue's text. Empty leaves the host's alone.
        type: str
      pbsmom_prologue_source:
        description: Instead, a file on the control node that is the prologue.
        type: str
      pbsmom_epilogue:
        description: The epilogue's text. Empty leaves the host's alone.
        type: str
      pbsmom_epilogue_source:
        description: Instead, a file on the control node that is the epilogue.
        type: str
      pbsmom_absent_scripts:
        description: Which of C(prologue) and C(epilogue) to remove.
        type: list
        elements: str
      pbsmom_canary:
        description: In the playbooks, try new scripts with a job on one offline node before the others get them.
        type: bool
        default: true
      pbsmom_canary_wait:
        description: Where no node has room for that job, the seconds for which one is held until a job ends.
        type: int
        default: 0
      pbsmom_service:
        description: The MoM's systemd unit. By default C(pbs_mom) on Torque, and C(pbs) on OpenPBS.
        type: str
      pbsmom_wait:
        description: Seconds to wait for the MoM to start, and for the server to show it up.
        type: int
        default: 120
      pbsmom_packages:
        description: The site's own packages. No distribution has any.
        type: list
        elements: str
      pbsmom_flavor:
        description: Which PBS this is. It is always detected, and a stated one that differs is refused.
        type: str
        choices: [auto, torque, openpbs, Torque, TORQUE, OpenPBS]
        default: auto
      pbsmom_pbsroot:
        description: PBS's home directory. By default, the one that the installation names.
        type: str
      pbsmom_binpath:
        description: The directory of PBS's commands, if it is not a usual one. Its daemons are in C(sbin) beside it.
        type: str
      pbsmom_timeout:
        description: Seconds to wait for a PBS command.
        type: int
        default: 60
