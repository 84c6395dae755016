---
hosts:
  n1: &bare
    groups: [munge]
    available: [munge, slurm-client, slurmctld, slurmd, python3-apt]
  n2: *bare
