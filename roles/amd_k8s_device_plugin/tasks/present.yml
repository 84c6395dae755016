---
# The role's own spec lets these be blank.
- name: Check the numbers
  ansible.builtin.validate_argument_spec:
    argument_spec:
      amd_k8s_device_plugin_expected_gpus: {type: int}
      amd_k8s_device_plugin_wait: {type: int}
    provided_arguments:
      amd_k8s_device_plugin_expected_gpus: "{{ amd_k8s_device_plugin_expected_gpus or 0 }}"
      amd_k8s_device_plugin_wait: "{{ amd_k8s_device_plugin_wait or 0 }}"

- name: Install the missing packages
  batchyard.hpc.packages:
    debian: "{{ [__amd_k8s_device_plugin_own, __amd_k8s_device_plugin_debian] | flatten }}"
    redhat: "{{ [__amd_k8s_device_plugin_own, __amd_k8s_device_plugin_redhat] | flatten }}"
  register: __amd_k8s_device_plugin_packages

- name: Bring the binary to the host
  ansible.builtin.include_tasks: binary.yml
  when: __amd_k8s_device_plugin_src | length > 0

- name: Load the driver and set access to the GPUs
  batchyard.hpc.gpu_driver:
    for_role: amd_k8s_device_plugin
    load: "{{ amd_k8s_device_plugin_load_driver }}"
    # With no filter: before ansible-core 2.19, one would turn an unquoted 0660 into the text "432".
    device_mode: "{{ amd_k8s_device_plugin_device_mode }}"
    device_group: "{{ omit if amd_k8s_device_plugin_device_group in [none, ''] else amd_k8s_device_plugin_device_group }}"
    sysfs_root: "{{ amd_k8s_device_plugin_sysfs_root | default(omit, true) }}"
  register: __amd_k8s_device_plugin_driver

- name: Run the plugin, and see it registered with the kubelet
  batchyard.hpc.gpu_device_plugin:
    for_role: amd_k8s_device_plugin
    flags: "{{ amd_k8s_device_plugin_flags }}"
    extra_args: "{{ amd_k8s_device_plugin_extra_args | default(omit, true) }}"
    expected_gpus: "{{ omit if amd_k8s_device_plugin_expected_gpus in [none, ''] else amd_k8s_device_plugin_expected_gpus }}"
    unit: "{{ amd_k8s_device_plugin_unit | default(omit, true) }}"
    binary: "{{ amd_k8s_device_plugin_binary | default(omit, true) }}"
    binary_src: "{{ __amd_k8s_device_plugin_staged if __amd_k8s_device_plugin_src else omit }}"
    checksum: "{{ amd_k8s_device_plugin_checksum if __amd_k8s_device_plugin_src else omit }}"
    wrapper: "{{ amd_k8s_device_plugin_wrapper | default(omit, true) }}"
    wrapper_content: "{{ amd_k8s_device_plugin_wrapper_content | default(omit, true) }}"
    restart: "{{ amd_k8s_device_plugin_restart }}"
    wait: "{{ omit if amd_k8s_device_plugin_wait in [none, ''] else amd_k8s_device_plugin_wait }}"
    kubelet_dir: "{{ amd_k8s_device_plugin_kubelet_dir | default(omit, true) }}"
    sysfs_root: "{{ amd_k8s_device_plugin_sysfs_root | default(omit, true) }}"
  register: __amd_k8s_device_plugin_service

- name: Publish the devices, and the group that a pod needs in supplementalGroups
  ansible.builtin.set_fact:
    amd_k8s_device_plugin_allocatable: "{{ __amd_k8s_device_plugin_service.allocatable }}"
    amd_k8s_device_plugin_gid: "{{ __amd_k8s_device_plugin_driver.gid }}"

- name: Show them
  ansible.builtin.debug:
    msg: "allocatable: {{ amd_k8s_device_plugin_allocatable | to_json }}, gid of /dev/kfd: {{ amd_k8s_device_plugin_gid }}"
