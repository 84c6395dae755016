---
- name: Survey the GPU nodes
  ansible.builtin.import_playbook: _preview.yml

- name: Survey the hosts, and install what is missing
  ansible.builtin.import_playbook: _survey.yml

- name: Change and prove the Slurm cluster
  ansible.builtin.import_playbook: _slurm.yml

- name: Change and prove the PBS cluster
  ansible.builtin.import_playbook: _pbs.yml

- name: Change the GPU nodes, in growing batches
  ansible.builtin.import_playbook: _role.yml
  vars:
    __batchyard_stage: amd_k8s_device_plugin
    __batchyard_title: Change the GPU nodes, in growing batches

- name: Sum up
  ansible.builtin.import_playbook: _summary.yml
  vars:
    # With a wrong -i, every play would be skipped, and the run would succeed.
    __batchyard_need_hosts: true
