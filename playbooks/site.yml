---
# With a wrong -i, every play below would be skipped, and the run would succeed. Otherwise this play has no host.
- name: Refuse an inventory that has none of our hosts
  hosts: "{{ '!all' if groups.slurmctld | default([]) or groups.slurmd | default([])
    or groups.pbsserver | default([]) or groups.amd_gpu | default([]) else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Name the groups
      ansible.builtin.fail:
        msg: No host is in any of the groups amd_gpu, pbsserver, slurmctld, slurmd. Check -i.

- name: Slurm
  ansible.builtin.import_playbook: slurm.yml

- name: PBS
  ansible.builtin.import_playbook: pbs.yml

- name: AMD GPUs
  ansible.builtin.import_playbook: amd_gpu.yml
