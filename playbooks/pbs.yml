---
# short_description: Set up or change a Torque or OpenPBS cluster, and prove it with a job
# description:
#   - It applies the roles of its groups in stages. Their variables describe the cluster.
#   - A change that fails is undone on every host.
# groups: [pbsserver, pbsmom, pbsclient]
# guide: docs/pbs-cluster.md
# variables:
#   pbs_trial:
#     type: bool
#     default: true
#     description: Prove a change with a trial job. Without it there is no canary either, but the nodes' states are
#       still compared.
#   pbs_trial_user:
#     type: str
#     description: Who submits it. By default whoever became root, or else the first account with a home and a shell, or
#       else C(nobody).
#   pbs_trial_options:
#     type: raw
#     description: More options for its C(qsub), such as C(-A test -l walltime=60).
#   pbs_trial_timeout:
#     type: int
#     default: 120
#     description: Seconds that it may take.
# examples: |
#   ansible-playbook -i hosts.yml batchyard.hpc.pbs -e pbs_trial_user=alice

- name: Survey the hosts, and install what is missing
  ansible.builtin.import_playbook: _survey.yml
  vars:
    __batchyard_scheduler: pbs

- name: Change and prove the PBS cluster
  ansible.builtin.import_playbook: _pbs.yml

- name: Sum up
  ansible.builtin.import_playbook: _summary.yml
