---
munge_key: ""
munge_manage_packages: true
munge_packages: []
