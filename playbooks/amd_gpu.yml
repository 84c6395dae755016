---
# A play's own keywords see no inventory variable.
- name: Plan the roll-out
  hosts: amd_gpu
  gather_facts: false
  tasks:
    - name: Note the sizes of the batches  # noqa: run-once[task]
      ansible.builtin.set_fact:
        # A list, or the text that -e and a survey make of one.
        __amd_gpu_batches: "{{ amd_gpu_batches | default('') | string | regex_findall('[0-9]+%?') or [1, 5, 25, 100] }}"
      run_once: true
      delegate_to: localhost
      delegate_facts: true

- name: Offer AMD GPUs to Kubernetes, in growing batches
  hosts: amd_gpu
  become: true
  gather_facts: false
  # The last size repeats. One failed host ends the play, so later batches stay untouched.
  serial: "{{ hostvars.localhost.__amd_gpu_batches | default(1) }}"
  max_fail_percentage: 0
  roles:
    - batchyard.hpc.amd_k8s_device_plugin
