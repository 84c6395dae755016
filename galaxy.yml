---
namespace: batchyard
name: hpc
version: 1.1.0
readme: README.md
authors:
  - The batchyard.hpc maintainers
description: Slurm, PBS, systemd and AMD GPU settings that are checked before they land and undone when they fail
license:
  - GPL-3.0-or-later
tags: [infrastructure, linux, hpc, slurm, pbs, systemd, gpu]
repository: https://example.org/batchyard/hpc
build_ignore:
  - ".*"
  - "*/__pycache__"
  - CONTRIBUTING.md
  - Makefile
  - ansible.cfg
  - dist
  - extensions/molecule
  - pyproject.toml
  - tests
  - tools
  - uv.lock
