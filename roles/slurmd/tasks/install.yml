---
- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ slurmd_packages or omit }}"
    debian: [slurmd, slurm-client]
    redhat: [slurm, slurm-slurmd]
  when: slurmd_manage_packages | bool
  register: __slurmd_packages
