---
# Copy this directory, keep the groups that you need, and put your own hosts in them.
slurmctld:
  hosts:
    head:
slurmd:
  hosts:
    n[1:2]:
slurmdbd:
  hosts:
    head:
pbsserver:
  hosts:
    pbs1:
amd_gpu:
  hosts:
    gpu1:
