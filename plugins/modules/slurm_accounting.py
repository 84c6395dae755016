# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurm_accounting
short_description: Declare Slurm's QOS, accounts, users and limits
version_added: 1.1.0
description:
  - One call takes the whole hierarchy. Each object's own values are compared, by meaning, and not those it inherits.
  - Keys are sacctmgr's, in any case. Null unsets a key, and a key that is left out is left alone.
  - The change is read back, and undone if any part of it fails. Deletions cannot be undone, and so go last.
  - Where the controller would miss the change, Slurm is reconfigured. Closed partitions stay closed.
  - Run it as root on any host whose slurm.conf names slurmdbd, or on slurmdbd's own.
  - It takes up to 200,000 associations, and accounts up to 50 deep.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
  - batchyard.hpc.slurm_accounting
options:
  qos:
    description: The keys of each QOS by its name, or a list of names. C(state) is V(present) or V(absent).
    type: raw
  root:
    description: The account root, from which all others inherit. It takes what an entry of O(accounts) takes.
    type: dict
  accounts:
    description:
      - The keys of each account by its name, or a list of names. Beside Slurm's keys, an account takes the following.
      - C(accounts) are those below it. An account at the top may name its C(Parent). With none it stays where it is.
      - C(users) is a list of names, or maps each to its keys, or to a list of those with one entry for each
        C(Partition).
      - C(groups) are Unix groups, whose members on this host are users too.
      - C(user_defaults) are keys for each of these users.
      - C(state) is V(present) or V(absent), for an account and for a user in it.
    type: raw
  users:
    description: What belongs to a person, by name. That is C(DefaultAccount), C(AdminLevel) and C(state).
    type: dict
  purge:
    description:
      - What to remove if it is not declared. The user root and the QOS normal always stay.
      - V(limits) and V(coordinators) act on the declared objects, and V(users) on the declared accounts.
      - V(admins), V(accounts) and V(qos) act on the whole cluster.
    type: list
    elements: str
    default: []
  force:
    description: Allow what would strand jobs, or in passing lock out a user who can submit today.
    type: bool
    default: false
  create:
    description: Make the accounts that do not exist. Switch it off where a person types the name.
    type: bool
    default: true
  slurm_config:
    description: (internal) The settings that the roles will write to slurm.conf.
    type: dict
  slurm_partitions:
    description: (internal) The partitions that the roles will write to slurm.conf.
    type: list
    elements: raw
  delete:
    description: (internal) A change to a cluster switches it off, to delete only after the proof.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Declare the hierarchy
  batchyard.hpc.slurm_accounting:
    qos:
      scavenge: {UsageFactor: 0.1, PreemptMode: requeue, Flags: [NoReserve]}
      normal: {MaxWall: "3-00:00:00", Preempt: [scavenge], MaxTRESPerUser: {cpu: 512, mem: 1.5T}}
      gpu: {Priority: 200, MinTRESPerJob: gres/gpu=1}
    root: {QOS: [normal, scavenge], DefaultQOS: normal}
    accounts:
      science:
        Fairshare: 500
        accounts:
          physics: {GrpTRES: {cpu: 2048}, Coordinators: [ana], users: [ana, bo]}
          vision:
            QOS: [+gpu, -scavenge]
            user_defaults: {MaxJobs: 50}
            users:
              bo: {Fairshare: parent}
              jun:
                - {Partition: main}
                - {Partition: gpu, DefaultQOS: gpu, GrpTRES: {gres/gpu: 4}}
      oldlab: {state: absent}
    users:
      bo: {DefaultAccount: physics, AdminLevel: Operator}
    purge: [limits, coordinators]

- name: Keep an account's users the same as a Unix group's
  batchyard.hpc.slurm_accounting:
    accounts:
      chemistry: {groups: [chem]}
    purge: [users]
"""

RETURN = r"""
commands:
  description: The arguments of each sacctmgr command that the change takes.
  returned: success
  type: list
  elements: str
  sample: ["add user name=ana,bo cluster=lab account=physics"]
reconfigured:
  description: C(scontrol reconfigure) was run.
  returned: success
  type: bool
removed:
  description: The objects that are deleted.
  returned: success
  type: list
  elements: str
  sample: ["account oldlab", "user jun in vision on gpu"]
"""

from ..module_utils import entry
from ..module_utils.slurm.accounting import declaration, planner


def main() -> None:
    entry.execute(entry.DiscreetModule(declaration.ARGUMENTS), planner.plan)


if __name__ == "__main__":
    main()
