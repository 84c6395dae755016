---
- name: Read the node's order
  ansible.builtin.set_fact:
    __batchyard_order: "{{ lookup('batchyard.hpc.cluster_stage', __batchyard_stage).order }}"

- name: See that this host is the node that was emptied
  batchyard.hpc.maintenance_step:
    request: "{{ __batchyard_order.step | combine({'phase': 'arrive'}) }}"

- name: Upgrade Slurm
  ansible.builtin.include_tasks: upgrade_slurm.yml
  when: __batchyard_order.upgrade is defined

- name: Gather facts
  ansible.builtin.setup:
  when: __batchyard_order.role is truthy or __batchyard_order.tasks is truthy

- name: Run the site's role
  ansible.builtin.include_role:
    name: "{{ __batchyard_order.role }}"
  when: __batchyard_order.role is truthy

- name: Run the site's tasks
  ansible.builtin.include_tasks: "{{ __batchyard_order.tasks }}"
  when: __batchyard_order.tasks is truthy

- name: Run their handlers
  ansible.builtin.meta: flush_handlers

- name: See that slurmd still fits its controller
  batchyard.hpc.maintenance_step:
    request: "{{ __batchyard_order.step | combine({'phase': 'fit'}) }}"
  when: __batchyard_order.step.controller is truthy
