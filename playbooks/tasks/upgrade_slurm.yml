---
- name: Ask which of Slurm's packages are due
  batchyard.hpc.maintenance_step:
    request: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage).order.upgrade | combine({'phase': 'packages'}) }}"
  register: __batchyard_packages

# Debian's scripts would restart the daemons of one host in any order.
- name: Install them with apt
  ansible.builtin.apt:
    name: "{{ __batchyard_packages.answer.names }}"
    policy_rc_d: 101
  when: __batchyard_packages.answer.names is truthy and __batchyard_packages.answer.manager == 'apt'

- name: Install them with dnf
  ansible.builtin.dnf:
    name: "{{ __batchyard_packages.answer.names }}"
    use_backend: "{{ 'dnf5' if __batchyard_packages.answer.manager == 'dnf5' else 'dnf4' }}"
  when: __batchyard_packages.answer.names is truthy and __batchyard_packages.answer.manager != 'apt'

- name: Dump the database, and let slurmdbd convert it
  ansible.builtin.include_role:
    name: batchyard.hpc.slurmdbd
  when: __batchyard_stage == 'slurm_database'

- name: Restart the other daemons
  batchyard.hpc.maintenance_step:
    request: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage).order.upgrade | combine({'phase': 'finish'}) }}"
  when: __batchyard_stage != 'slurm_database'
