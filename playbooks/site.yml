---
# short_description: Set up or change everything that the inventory describes
# description:
#   - It surveys all hosts, and changes none if any has a fault. Then it does the work of C(slurm), C(pbs) and
#     C(amd_gpu), in that order, and takes the variables of those three.
#   - It fails if no host is in any of its groups. Its summary is also the artifact C(site_report).
# groups: [slurmctld, slurmd, slurm_login, slurmdbd, pbsserver, pbsmom, pbsclient, amd_gpu]
# guide: docs/cluster.md
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.site --check --diff
#   ansible-playbook -i hosts.yml batchyard.hpc.site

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
