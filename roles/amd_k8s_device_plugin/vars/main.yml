---
__amd_k8s_device_plugin_src: "{{ amd_k8s_device_plugin_src | default('', true) | trim }}"
# As sha256sum prints it, or after "sha256:".
__amd_k8s_device_plugin_digests: "{{ amd_k8s_device_plugin_checksum | string | lower | regex_findall('[0-9a-f]{64}') }}"
# A binary waits here for the module, which can then put the former one back. Hardened hosts run nothing under /var.
__amd_k8s_device_plugin_staged: /usr/local/lib/amd-k8s-device-plugin.staged

# The packages that the role also removes. It leaves the libraries, which other programs use.
__amd_k8s_device_plugin_own: >-
  {{ ['' if __amd_k8s_device_plugin_src else amd_k8s_device_plugin_package, amd_k8s_device_plugin_rocm_tools]
     | flatten | select | list }}
__amd_k8s_device_plugin_debian: >-
  {{ ['libdrm2', 'libdrm-amdgpu1', 'libhwloc15'] if amd_k8s_device_plugin_libraries in [none, '']
     else amd_k8s_device_plugin_libraries }}
__amd_k8s_device_plugin_redhat: >-
  {{ ['libdrm', 'hwloc-libs'] if amd_k8s_device_plugin_libraries in [none, ''] else amd_k8s_device_plugin_libraries }}
