---
galaxy_info:
  author: The batchyard.hpc maintainers
  description: Make a host a Slurm login node
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
    - name: EL
      versions: ["8", "9"]
dependencies: []
