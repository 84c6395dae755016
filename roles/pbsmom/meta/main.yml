---
galaxy_info:
  author: The batchyard.hpc maintainers
  description: Run a Torque or OpenPBS MoM with its config, prologue and epilogue
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
    - name: EL
      versions: ["8", "9"]
dependencies: []
