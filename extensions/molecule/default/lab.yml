---
hosts:
  head:
    groups: [slurmctld]
    available: &packages [munge, slurm-client, slurmctld, slurmd, python3-apt]
  n1:
    groups: [slurmd]
    available: *packages
