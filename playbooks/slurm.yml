---
# short_description: Set up or change a Slurm cluster, and prove it with a job
# description:
#   - It applies the roles of its groups, and C(munge), in stages. A change that fails is undone on every host.
#   - Those roles' variables describe the cluster. The ones that start with C(slurmd_canary) choose the user, account,
#     partition and time limit of the trial job too.
# groups: [slurmctld, slurmd, slurm_login, slurmdbd]
# guide: docs/cluster.md
# variables:
#   slurm_trial:
#     type: bool
#     default: true
#     description: Prove a change with a trial job. Without it, the nodes' states are still compared.
#   slurm_trial_options:
#     type: raw
#     description: More options for the trial's C(sbatch) and C(srun), such as C(--qos=short --comment=test).
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.slurm -e slurmd_canary_user=alice

- name: Survey the hosts, and install what is missing
  ansible.builtin.import_playbook: _survey.yml
  vars:
    __batchyard_scheduler: slurm

- name: Change and prove the Slurm cluster
  ansible.builtin.import_playbook: _slurm.yml

- name: Sum up
  ansible.builtin.import_playbook: _summary.yml
