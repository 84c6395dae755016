---
slurmdbd_config:
  PurgeJobAfter: 24months

# Only these users can submit. On a cluster that has accounts already, the playbook adopt writes this for you.
slurm_accounting:
  qos:
    normal: {MaxWall: "2-00:00:00"}
    short: {Priority: 100, MaxWall: "1:00:00", Flags: [DenyOnLimit]}
  root: {QOS: [normal, short], DefaultQOS: normal}
  accounts:
    science:
      Fairshare: 100
      accounts:
        physics: {MaxSubmitJobs: 500, users: [alice]}
    # The trial job that proves each change runs as nobody, unless slurmd_canary_user names another user.
    trial: {users: [nobody]}
  purge: [limits]
