---
# An image with the collection in it, for a project that holds only an inventory. See docs/awx.md.
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.11
    python_path: /usr/bin/python3.11
  # The last series that runs modules on Python 3.6, which is EL8's own.
  ansible_core:
    package_pip: ansible-core>=2.16,<2.17
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - {name: batchyard-hpc-1.1.0.tar.gz, type: file}
  system:
    - git-core [platform:rpm]
    - openssh-clients [platform:rpm]
    - sshpass [platform:rpm]
additional_build_files:
  - {src: ../../dist/batchyard-hpc-1.1.0.tar.gz, dest: .}
