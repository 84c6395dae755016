---
hosts:
  head:
    groups: [slurmctld, slurmd]
    installed: [munge, slurm-client, slurmctld, slurmd]
    setup: systemctl disable munge slurmctld slurmd
  login:
    groups: [slurm_login]
    installed: [munge, slurm-client, slurmctld, slurmd]
    setup: systemctl disable munge slurmctld slurmd
