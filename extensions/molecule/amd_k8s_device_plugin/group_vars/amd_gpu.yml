---
amd_k8s_device_plugin_sysfs_root: /srv/sys
amd_k8s_device_plugin_expected_gpus: 2
amd_k8s_device_plugin_device_group: render
amd_k8s_device_plugin_device_mode: "0660"
