---
- name: See which scripts will change
  batchyard.hpc.slurm_script:
    for_role: slurmd
    scripts: "{{ __slurmd_script_list }}"
    canary_timeout: "{{ slurmd_canary_timeout }}"
    canary_wait: "{{ slurmd_canary_wait }}"
    canary_partition: "{{ slurmd_canary_partition }}"
    probe: "{{ slurmd_canary | bool and not ansible_check_mode }}"
  check_mode: true
  # In a real run, the task that installs them reports the change.
  changed_when: ansible_check_mode and __slurmd_preview.changed
  when: slurmd_manage_scripts | bool
  register: __slurmd_preview
