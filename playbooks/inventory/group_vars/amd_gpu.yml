---
# The plugin comes from the site's package amd-k8s-device-plugin. For a binary instead, give both of these:
# amd_k8s_device_plugin_src: https://files.example.org/amd-k8s-device-plugin
# amd_k8s_device_plugin_checksum: sha256:...

amd_k8s_device_plugin_expected_gpus: 8
amd_k8s_device_plugin_flags:
  logtostderr: true
  stderrthreshold: INFO
  v: 2
  pulse: 10

# A pod that does not run as root needs this group's number in supplementalGroups. The role prints it.
amd_k8s_device_plugin_device_group: render
amd_k8s_device_plugin_device_mode: "0660"
