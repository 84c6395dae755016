---
- name: Look for missing packages
  batchyard.hpc.missing_packages:
    names: "{{ slurmd_packages or omit }}"
    debian: [slurmd, slurm-client]
    redhat: [slurm, slurm-slurmd]
  when: slurmd_manage_packages | bool
  register: __slurmd_packages

- name: Install the missing packages
  ansible.builtin.package:
    name: "{{ __slurmd_packages.missing }}"
    use: "{{ __slurmd_packages.manager }}"
    update_cache: true
    # Debian would start the daemon before it has a configuration.
    policy_rc_d: "{{ 101 if __slurmd_packages.manager == 'apt' else omit }}"
  when: __slurmd_packages.missing | default([]) | length > 0 and __slurmd_packages is not changed
