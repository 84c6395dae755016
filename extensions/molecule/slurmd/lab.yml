---
hosts:
  head:
    groups: [slurmctld]
    installed: [munge, slurm-client, slurmctld, slurmd]
    setup: systemctl disable munge slurmctld slurmd
  n1:
    groups: [slurmd]
    installed: [munge, slurm-client, slurmctld, slurmd]
    setup: systemctl disable munge slurmctld slurmd
