---
# prepare.yml installs the stand-in of the flavour that group_vars names.
hosts:
  pbs1:
    groups: [pbsserver]
  login1:
    groups: [pbsclient]
