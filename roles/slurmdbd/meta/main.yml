---
galaxy_info:
  author: The batchyard.hpc maintainers
  description: Run slurmdbd and its database, with the declared QOS, accounts and users
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
    - name: EL
      versions: ["8", "9"]
dependencies: []
