---
munge_key: ""
munge_force: false
munge_manage_packages: true
munge_packages: []
