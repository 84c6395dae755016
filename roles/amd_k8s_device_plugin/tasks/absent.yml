---
- name: Look for the packages
  batchyard.hpc.missing_packages:
    names: "{{ __amd_k8s_device_plugin_own }}"
  register: __amd_k8s_device_plugin_packages
  changed_when: false

- name: Remove those that are installed
  ansible.builtin.package:
    name: "{{ __amd_k8s_device_plugin_present | map('regex_replace', '=.*', '') | list }}"
    use: "{{ __amd_k8s_device_plugin_packages.manager }}"
    state: absent
  vars:
    __amd_k8s_device_plugin_present: "{{ __amd_k8s_device_plugin_own | difference(__amd_k8s_device_plugin_packages.missing) }}"
  register: __amd_k8s_device_plugin_removed
  when: __amd_k8s_device_plugin_present | length > 0

- name: Remove the wrapper, the drop-in, and the unit and binary that the role installed
  batchyard.hpc.gpu_device_plugin:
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
    state: absent
  register: __amd_k8s_device_plugin_driver
