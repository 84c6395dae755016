---
- name: Offer AMD GPUs to Kubernetes, in growing batches
  hosts: amd_gpu
  become: true
  gather_facts: false
  # The last size repeats. One failed host ends the play, so later batches stay untouched.
  serial: "{{ amd_gpu_batches | default([1, 5, 25, 100], true) }}"
  max_fail_percentage: 0
  roles:
    - batchyard.hpc.amd_k8s_device_plugin
