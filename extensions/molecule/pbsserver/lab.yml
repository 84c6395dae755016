---
# prepare.yml installs the stand-in that each host is named after.
hosts:
  torque:
    groups: [pbsserver]
    aliases: [n1, n2, n3]
  openpbs:
    groups: [pbsserver]
