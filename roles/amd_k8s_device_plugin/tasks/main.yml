---
- name: Install or remove the plugin
  ansible.builtin.include_tasks: "{{ amd_k8s_device_plugin_state }}.yml"
