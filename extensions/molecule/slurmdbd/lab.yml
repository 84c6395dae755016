---
hosts:
  head:
    groups: [slurmctld, slurmd, slurmdbd]
    available: [munge, slurm-client, slurmctld, slurmd, slurmdbd, mariadb-server, python3-apt]
