---
galaxy_info:
  author: The batchyard.hpc maintainers
  description: AMD's Kubernetes device plugin as a host service, proven registered with the kubelet
  license: GPL-3.0-or-later
  min_ansible_version: "2.15"
  platforms:
    - name: Debian
      versions: [all]
    - name: EL
      versions: [all]
  galaxy_tags: [amd, gpu, kubernetes, rocm]
dependencies: []
