---
- name: Remove the packages
  batchyard.hpc.packages:
    names: "{{ __amd_k8s_device_plugin_own }}"
    state: absent
  register: __amd_k8s_device_plugin_packages

- name: Remove the wrapper, the drop-in, and the unit and binary that the role installed
  batchyard.hpc.gpu_device_plugin:
    for_role: amd_k8s_device_plugin
    state: absent
    unit: "{{ amd_k8s_device_plugin_unit | default(omit, true) }}"
    binary: "{{ amd_k8s_device_plugin_binary | default(omit, true) }}"
    binary_src: "{{ __amd_k8s_device_plugin_staged if __amd_k8s_device_plugin_src else omit }}"
    wrapper: "{{ amd_k8s_device_plugin_wrapper | default(omit, true) }}"
    restart: "{{ amd_k8s_device_plugin_restart }}"
  register: __amd_k8s_device_plugin_service

- name: Remove the staged binary
  ansible.builtin.file:
    path: "{{ __amd_k8s_device_plugin_staged }}"
    state: absent
  register: __amd_k8s_device_plugin_unstaged

- name: Remove the udev rule and the loading at boot
  batchyard.hpc.gpu_driver:
    for_role: amd_k8s_device_plugin
    state: absent
  register: __amd_k8s_device_plugin_driver
