---
- name: Install the prolog and epilog scripts
  batchyard.hpc.slurm_script:
    scripts: "{{ __slurmd_script_list }}"
  when: slurmd_manage_scripts | bool
  register: __slurmd_scripts
