---
argument_specs:
  main:
    short_description: Run AMD's Kubernetes device plugin as a host service
    version_added: 1.0.0
    description:
      - Installs the plugin and its libraries, loads the amdgpu driver, sets access to the GPUs, and succeeds only when
        the kubelet reports them. It installs neither the driver nor the kubelet.
      - Sets C(amd_k8s_device_plugin_allocatable), the kubelet's count for each resource, and
        C(amd_k8s_device_plugin_gid), the number of the group of C(/dev/kfd).
    author: The batchyard.hpc maintainers (@batchyard)
    options:
      amd_k8s_device_plugin_state:
        description:
          - V(absent) removes the role's files, and the plugin and ROCm tools that the variables name, whoever installed them.
          - The libraries stay. Keep the other variables as they were.
        type: str
        choices: [present, absent]
        default: present
      amd_k8s_device_plugin_package:
        description: The site's package of the plugin. Empty if the binary gets there in some other way.
        type: str
        default: amd-k8s-device-plugin
      amd_k8s_device_plugin_src:
        description:
          - A binary to install in place of the package, as a URL that the hosts download or a file on the control node.
          - A relative path is sought where Ansible seeks files, and then beside the inventory.
        type: str
      amd_k8s_device_plugin_checksum:
        description: The SHA-256 of O(amd_k8s_device_plugin_src), which needs it. It may start with C(sha256:).
        type: str
      amd_k8s_device_plugin_libraries:
        description: The packages of the libraries that the plugin links. If not given, those of libdrm and hwloc.
        type: list
        elements: str
      amd_k8s_device_plugin_rocm_tools:
        description: More packages to install, such as C(rocm-smi) and C(rocminfo).
        type: list
        elements: str
      amd_k8s_device_plugin_flags:
        description: The plugin's flags. They replace the default ones.
        type: dict
        default: {logtostderr: true, stderrthreshold: INFO, v: 5}
      amd_k8s_device_plugin_extra_args:
        description: Arguments to put after the flags.
        type: list
        elements: str
      amd_k8s_device_plugin_expected_gpus:
        description: The number of devices that a host must have. Each partition counts as one.
        type: raw
      amd_k8s_device_plugin_wrapper_content:
        description: The text of a wrapper of your own, in place of one that waits for the driver and the kubelet.
        type: str
      amd_k8s_device_plugin_restart:
        description: Restart a running plugin when it is out of date or not registered.
        type: bool
        default: true
      amd_k8s_device_plugin_wait:
        description: Seconds to wait for the kubelet, and for it to report the devices. V(0) does not ask it at all.
        type: raw
        default: 60
      amd_k8s_device_plugin_load_driver:
        description: Load amdgpu now and at every boot.
        type: bool
        default: true
      amd_k8s_device_plugin_device_mode:
        description: The mode of C(/dev/kfd) and the render nodes, such as V("0660"). If not given, the distribution's.
        type: raw
      amd_k8s_device_plugin_device_group:
        description: Their group, by name or number. If not given, the distribution's.
        type: str
      amd_k8s_device_plugin_unit:
        description: The service's name. The role writes a unit if there is none.
        type: str
        default: amd-k8s-device-plugin
      amd_k8s_device_plugin_binary:
        description: The plugin's path on the hosts.
        type: str
        default: /usr/bin/amd-k8s-device-plugin
      amd_k8s_device_plugin_wrapper:
        description: The wrapper's path on the hosts.
        type: str
        default: /usr/bin/amd-k8s-device-plugin.wrapper
      amd_k8s_device_plugin_kubelet_dir:
        description: The kubelet's root directory.
        type: str
        default: /var/lib/kubelet
      amd_k8s_device_plugin_sysfs_root:
        description: Where sysfs is mounted.
        type: str
        default: /sys
