---
argument_specs:
  main:
    short_description: Run a Slurm compute node with its prolog and epilog scripts
    description: Installs Slurm, then the scripts, and counts as done only when slurmd answers.
    options: &options
      slurm_config:
        description:
          - The settings of slurm.conf, as for M(batchyard.hpc.slurm_conf).
          - Unless given, SlurmUser is C(slurm), StateSaveLocation is C(/var/spool/slurmctld) and SlurmdSpoolDir is
            C(/var/spool/slurmd).
        type: dict
      slurm_nodes:
        description: One mapping for each NodeName line, or for an Include among them.
        type: list
        elements: raw
      slurm_partitions:
        description: One mapping for each PartitionName line, or for an Include among them.
        type: list
        elements: raw
      slurm_gres:
        description: One mapping for each line of gres.conf.
        type: list
        elements: raw
      slurm_cgroup:
        description: The settings of cgroup.conf.
        type: dict
      slurm_files:
        description:
          - Further files beside slurm.conf, by name, such as C(topology.conf), C(job_submit.lua) or an included one.
          - Each is its text, a mapping of C(src) or C(content), C(mode) and C(secret), or null to remove it.
        type: dict
      slurm_key:
        description: The key of C(auth/slurm) in base64, the same on every host. If empty, the host's is left alone.
        type: str
      slurm_key_force:
        description: Replace O(slurm_key) or a JWT key even while a daemon uses another. Pass it for one run only.
        type: bool
        default: false
      slurm_prefix:
        description:
          - Where a Slurm that you built is installed, as in C(/opt/slurm). None of Slurm's packages is then installed.
          - By default it is where the daemon's unit starts it from.
        type: path
      slurm_user_id:
        description: The id of SlurmUser and of its group, which are made where the user is not there.
        type: int
      slurm_manage_config:
        description: Write slurm.conf, gres.conf and cgroup.conf. Switch it off if you write them yourself.
        type: bool
        default: true
      slurm_enable_configless:
        description: Add C(enable_configless) to SlurmctldParameters, so that the controller hands out its files.
        type: bool
        default: true
      slurm_conf_path:
        description: Where this build of Slurm looks for slurm.conf.
        type: path
        default: /etc/slurm/slurm.conf
      slurmd_manage_packages:
        description: Install what is missing. A Slurm that the host has is never replaced.
        type: bool
        default: true
      slurmd_packages:
        description: Package names, in place of the distribution's.
        type: list
        elements: str
      slurmd_manage_scripts:
        description: Manage any scripts at all.
        type: bool
        default: true
      slurmd_purge_scripts:
        description: Remove what a pattern matches and its source does not hold.
        type: bool
        default: true
      slurmd_keep_scripts:
        description: Patterns of names that purging spares, such as a script that a package installs.
        type: list
        elements: str
      slurmd_extra_scripts:
        description: More entries for M(batchyard.hpc.slurm_script), such as the directory that a prolog runs.
        type: list
        elements: dict
      slurmd_manage_prolog:
        description: Manage the Prolog.
        type: bool
        default: true
      slurmd_prolog:
        description: Its path on the node. If empty, Prolog of O(slurm_config).
        type: str
      slurmd_prolog_source:
        description: Its source on the control node, or a list of them. If empty, only owner and mode are enforced.
        type: raw
      slurmd_prolog_sourceselect:
        description: V(first) takes the first source that exists. V(all) merges them, the earlier winning.
        type: str
        default: first
      slurmd_manage_epilog:
        description: Manage the Epilog.
        type: bool
        default: true
      slurmd_epilog:
        description: Its path on the node. If empty, Epilog of O(slurm_config).
        type: str
      slurmd_epilog_source:
        description: Its source on the control node, or a list of them. If empty, only owner and mode are enforced.
        type: raw
      slurmd_epilog_sourceselect:
        description: V(first) takes the first source that exists. V(all) merges them, the earlier winning.
        type: str
        default: first
      slurmd_manage_task_prolog:
        description: Manage the TaskProlog.
        type: bool
        default: true
      slurmd_task_prolog:
        description: Its path on the node. If empty, TaskProlog of O(slurm_config).
        type: str
      slurmd_task_prolog_source:
        description: Its source on the control node, or a list of them. If empty, only owner and mode are enforced.
        type: raw
      slurmd_manage_task_epilog:
        description: Manage the TaskEpilog.
        type: bool
        default: true
      slurmd_task_epilog:
        description: Its path on the node. If empty, TaskEpilog of O(slurm_config).
        type: str
      slurmd_task_epilog_source:
        description: Its source on the control node, or a list of them. If empty, only owner and mode are enforced.
        type: raw
      slurmd_configless:
        description:
          - Fetch the configuration from the controller. If false, the node gets its own copy of the files.
          - By default true while both O(slurm_enable_configless) and O(slurm_manage_config) are.
        type: bool
      slurmd_conf_server:
        description: Where a configless node finds the controller, as C(host) or C(host:port). If empty, from O(slurm_config).
        type: str
      slurmd_set_aside_conf:
        description: On a configless node, rename a leftover slurm.conf to C(slurm.conf.before-batchyard).
        type: bool
        default: false
      slurmd_options:
        description: Further arguments of slurmd, such as C(-Z). If empty, those that the host has are kept.
        type: str
      slurmd_spool_dir:
        description: The spool directory. If empty, SlurmdSpoolDir of O(slurm_config), with which it must agree.
        type: str
      slurmd_user:
        description: The owner of the spool directory and its conf-cache. If empty, SlurmdUser of O(slurm_config), or root.
        type: str
      slurmd_user_group:
        description: Their group. If empty, the owner's own.
        type: str
      slurmd_limits:
        description: Keys for the C([Service]) section of slurmd's drop-in. Jobs inherit these limits.
        type: dict
        default:
          LimitNOFILE: 131072
          LimitMEMLOCK: infinity
          LimitSTACK: infinity
      slurmd_force:
        description: Allow a new spool directory while jobs run on the node.
        type: bool
        default: false
      slurmd_wait:
        description: Seconds that slurmd has to answer.
        type: int
        default: 60
      slurmd_canary:
        description: In the C(slurm) playbook, prove changed scripts with a real job on one node first.
        type: bool
        default: true
      slurmd_canary_on_busy:
        description: >-
          If no node has a free CPU, hold one until a job ends there. If false, the playbook stops instead, unless a job's
          time limit ends within C(slurmd_canary_wait).
        type: bool
        default: false
      slurmd_canary_timeout:
        description: Seconds that the job may take, from its submission to the end of its epilog.
        type: int
        default: 120
      slurmd_canary_wait:
        description: Seconds to hold a full node until it has room for that job. 0 means C(slurmd_canary_timeout).
        type: int
        default: 0
      slurmd_canary_partition:
        description: The job's partition. If empty, one that holds the node.
        type: str
      slurmd_canary_account:
        description: The job's account.
        type: str
      slurmd_canary_user:
        description: >-
          Who submits that job and the playbook's trial job. If empty, root submits the one and C(nobody) the other. An
          ordinary user is the better test.
        type: str
  install:
    short_description: Only install Slurm, for a playbook that takes the role's steps apart
    description: Installs the packages that are missing, and neither configures nor runs slurmd.
    options: *options
