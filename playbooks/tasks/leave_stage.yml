---
- name: Leave the stage once no batch is due
  ansible.builtin.meta: end_play
  when: not lookup('batchyard.hpc.cluster_stage', __batchyard_stage).due
