---
- name: Make Slurm's user
  batchyard.hpc.packages:
    user_id: "{{ slurm_user_id }}"
    config: "{{ slurm_config or {} }}"
  when: slurm_user_id is truthy
  register: __slurmd_user

- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ slurmd_packages or omit }}"
    debian: [slurmd, slurm-client]
    redhat: [slurm, slurm-slurmd]
    prefix: "{{ slurm_prefix or omit }}"
  when: slurmd_manage_packages | bool
  register: __slurmd_packages
