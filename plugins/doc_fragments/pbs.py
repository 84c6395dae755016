# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  binpath:
    description:
      - The directory that holds C(qmgr), C(qstat) and C(pbsnodes).
      - By default they are sought under C(PBS_EXEC) of C(/etc/pbs.conf), on C(PATH), and in the usual places.
    type: path
  flavor:
    description: Which PBS this is. It is always detected, and a stated one that differs is refused.
    type: str
    choices: [auto, torque, openpbs]
    default: auto
  timeout:
    description:
      - Seconds to wait for a command.
      - A batch gets two more for each directive after its first, or ten if that creates or deletes a node.
    type: int
    default: 60
requirements:
  - Torque or OpenPBS
"""

    OBJECTS = r"""
options:
  attributes:
    description:
      - With O(name), the attributes. Names ignore letter case, and resources may be dotted or nested.
      - A list may also be a comma string, or have one entry a line. A duration that is a number is seconds.
      - V(null) or an empty value unsets an attribute. One that is left out is left alone.
    type: dict
  state:
    description: With O(name), whether it exists. Left out, it is V(present).
    type: str
    choices: [present, absent]
  create:
    description: Create what does not exist. If V(false), a name that the server lacks is refused, which catches typos.
    type: bool
    default: true
  purge_attributes:
    description:
      - Unset the attributes that are not declared. An entry's own C(purge_attributes) wins.
      - It spares what has a default, is read-only, cannot be unset or comes from a MoM.
    type: bool
    default: false
  allow_empty:
    description: Let a purge run although nothing is declared.
    type: bool
    default: false
"""

    TRIAL = r"""
options:
  trial:
    description: Prove a change with a user's job. What failed before the change too does not count against it.
    type: bool
    default: true
  trial_user:
    description:
      - Who submits that job. It writes one file into the user's home, and removes it.
      - By default whoever became root, or else the first ordinary account with a home and a shell, or else C(nobody).
    type: str
  trial_options:
    description: More options for C(qsub), as a list or a line.
    type: raw
  trial_timeout:
    description: Seconds that the job may take.
    type: int
    default: 120
"""

    PART = r"""
options:
  part_of:
    description: (internal) The run of the C(pbsserver) role that has checked this call, and that may have to undo it.
    type: str
"""
