---
- name: Install the scripts and run a job through them
  batchyard.hpc.slurm_script:
    for_role: slurmd
    scripts: "{{ __slurmd_script_list }}"
    canary: true
    canary_timeout: "{{ slurmd_canary_timeout }}"
    canary_wait: "{{ slurmd_canary_wait }}"
    canary_partition: "{{ slurmd_canary_partition }}"
    canary_account: "{{ slurmd_canary_account }}"
    canary_user: "{{ slurmd_canary_user }}"
  register: __slurmd_scripts
