---
- name: Ask whether the node needs a reboot
  batchyard.hpc.maintenance_step:
    request: {phase: reboot}
  when: __batchyard_order.reboot == 'if_needed'
  register: __batchyard_reboot

- name: Reboot
  ansible.builtin.reboot:
    reboot_timeout: "{{ __batchyard_order.reboot_timeout }}"
  when: __batchyard_reboot.answer.needed | default(true)
