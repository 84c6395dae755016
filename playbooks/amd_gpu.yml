---
# short_description: Roll AMD's Kubernetes device plugin out in growing batches
# description:
#   - It applies the role C(amd_k8s_device_plugin), and stops at the first batch in which a host fails.
# groups: [amd_gpu]
# guide: docs/amd-gpu.md
# variables:
#   amd_gpu_batches:
#     type: raw
#     default: [1, 5, 25, 100]
#     description: The sizes of the batches, as numbers of hosts or shares such as C(25%). The last one repeats.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.amd_gpu -e '{"amd_gpu_batches": [1, "10%", "50%"]}'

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
