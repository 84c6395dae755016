---
amd_k8s_device_plugin_state: present

amd_k8s_device_plugin_package: amd-k8s-device-plugin
amd_k8s_device_plugin_src:
amd_k8s_device_plugin_checksum:
amd_k8s_device_plugin_libraries:
amd_k8s_device_plugin_rocm_tools: []

amd_k8s_device_plugin_flags:
  logtostderr: true
  stderrthreshold: INFO
  v: 5
amd_k8s_device_plugin_extra_args: []
amd_k8s_device_plugin_expected_gpus:
amd_k8s_device_plugin_wrapper_content:
amd_k8s_device_plugin_restart: true
amd_k8s_device_plugin_wait: 60

amd_k8s_device_plugin_load_driver: true
amd_k8s_device_plugin_device_mode:
amd_k8s_device_plugin_device_group:

amd_k8s_device_plugin_unit: amd-k8s-device-plugin
amd_k8s_device_plugin_binary: /usr/bin/amd-k8s-device-plugin
amd_k8s_device_plugin_wrapper: /usr/bin/amd-k8s-device-plugin.wrapper
amd_k8s_device_plugin_kubelet_dir: /var/lib/kubelet
amd_k8s_device_plugin_sysfs_root: /sys
