---
__slurmd_script_list: >-
  {{ __slurmd_script_kinds | batchyard.hpc.slurmd_scripts(slurm_config, slurmd_extra_scripts,
     purge=slurmd_purge_scripts, keep=slurmd_keep_scripts) }}

__slurmd_script_kinds:
  prolog:
    manage: "{{ slurmd_manage_prolog }}"
    path: "{{ slurmd_prolog }}"
    src: "{{ slurmd_prolog_source }}"
    sourceselect: "{{ slurmd_prolog_sourceselect }}"
  epilog:
    manage: "{{ slurmd_manage_epilog }}"
    path: "{{ slurmd_epilog }}"
    src: "{{ slurmd_epilog_source }}"
    sourceselect: "{{ slurmd_epilog_sourceselect }}"
  task_prolog:
    manage: "{{ slurmd_manage_task_prolog }}"
    path: "{{ slurmd_task_prolog }}"
    src: "{{ slurmd_task_prolog_source }}"
  task_epilog:
    manage: "{{ slurmd_manage_task_epilog }}"
    path: "{{ slurmd_task_epilog }}"
    src: "{{ slurmd_task_epilog_source }}"
