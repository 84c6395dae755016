---
# Copy this directory, keep the groups that you need, and put your own hosts in them.
slurmctld:
  hosts:
    head:
slurmd:
  hosts:
    n[1:2]:
slurm_login:
  hosts: {}
slurmdbd:
  hosts:
    head:
pbsserver:
  hosts:
    pbs1:
# PBS's compute nodes and submit hosts.
pbsmom:
  hosts: {}
pbsclient:
  hosts: {}
amd_gpu:
  hosts:
    gpu1:
