---
pbsmom_server: pbs1
# Without this or ssh keys, no job's output comes back.
pbsmom_config:
  usecp: ["*:/home /home"]
