---
- name: Install the prolog and epilog scripts
  batchyard.hpc.slurm_script:
    for_role: slurmd
    scripts: "{{ __slurmd_script_list }}"
    canary_timeout: "{{ slurmd_canary_timeout }}"
    canary_wait: "{{ slurmd_canary_wait }}"
  when: slurmd_manage_scripts | bool
  register: __slurmd_scripts
