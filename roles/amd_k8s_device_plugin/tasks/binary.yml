---
- name: Refuse a binary without a checksum
  ansible.builtin.fail:
    msg: "amd_k8s_device_plugin_checksum: expected the SHA-256 of amd_k8s_device_plugin_src, as sha256sum prints it"
  when: __amd_k8s_device_plugin_digests | length != 1

- name: Download the binary
  ansible.builtin.get_url:
    url: "{{ __amd_k8s_device_plugin_src }}"
    dest: "{{ __amd_k8s_device_plugin_staged }}"
    checksum: "sha256:{{ __amd_k8s_device_plugin_digests[0] }}"
    mode: "0755"
  register: __amd_k8s_device_plugin_downloaded
  when: "'://' in __amd_k8s_device_plugin_src"

- name: Copy the binary
  ansible.builtin.copy:
    src: "{{ lookup('ansible.builtin.first_found', [__amd_k8s_device_plugin_src, __amd_k8s_device_plugin_beside]) }}"
    dest: "{{ __amd_k8s_device_plugin_staged }}"
    mode: "0755"
  vars:
    __amd_k8s_device_plugin_beside: "{{ [inventory_dir | default('.', true), __amd_k8s_device_plugin_src] | path_join }}"
  register: __amd_k8s_device_plugin_copied
  when: "'://' not in __amd_k8s_device_plugin_src"
