---
# An option that is empty by default states no default here, or Ansible would refuse null for it.
argument_specs:
  main:
    short_description: Make a host from which users submit to Torque or OpenPBS
    description:
      - Installs the site's packages, names the server, and has an ordinary user submit a job from the host.
    version_added: 1.1.0
    author: The batchyard.hpc maintainers (@batchyard)
    options:
      pbsclient_server:
        description: The server's name. Empty keeps the one that the host has.
        type: str
      pbsclient_submitfilter:
        description: The text of Torque's submit filter. Empty removes one that the role has installed.
        type: str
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
      pbsclient_packages:
        description: The site's own packages. No distribution has any.
        type: list
        elements: str
      pbsclient_flavor:
        description: Which PBS this is. It is always detected, and a stated one that differs is refused.
        type: str
        choices: [auto, torque, openpbs, Torque, TORQUE, OpenPBS]
        default: auto
      pbsclient_pbsroot:
        description: PBS's home directory. By default, the one that the installation names.
        type: str
      pbsclient_binpath:
        description: The directory of PBS's commands, if it is not a usual one. Its daemons are in C(sbin) beside it.
        type: str
      pbsclient_timeout:
        description: Seconds to wait for a PBS command.
        type: int
        default: 60
