# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurm_script
short_description: Install Slurm's prolog and epilog scripts without draining the node
version_added: 1.0.0
description:
  - Manages the scripts behind one value of slurm.conf, a file or a pattern, or behind several with O(scripts).
    One call to the host carries up to 1,000 scripts and 64 MiB.
  - Refuses, before any change, what would drain the node or fail a task, such as a missing interpreter, a syntax
    error or a pattern with no match. A script saved with CRLF or a byte order mark is installed clean.
  - Safe while jobs run. A script is replaced in one step. One that must go is first replaced by a script that does
    nothing, and is deleted only while slurmd is quiet.
  - With none of O(src), O(content) and O(files), only owner and mode are enforced on what the path matches.
  - It does not edit slurm.conf, and no daemon needs a restart.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
options:
  type:
    description: What Slurm runs the scripts as. Required, unless O(scripts) is given.
    type: str
    choices: [prolog, epilog, task_prolog, task_epilog, prolog_slurmctld, epilog_slurmctld]
  path:
    description:
      - The value as in slurm.conf. Required, unless O(scripts) is given.
      - For V(prolog) and V(epilog) it may be a pattern, whose directory is then root's, with mode 0755.
      - Missing parents are made.
    type: str
  src:
    description:
      - Sources on the control node; directories for a pattern, and otherwise files. A string is a list of one.
      - A relative one is sought where Ansible seeks files, and then beside the inventory.
      - Sources are never templated. Files encrypted with Ansible Vault are decrypted, and left out of the diff.
      - Dot files, READMEs, backups, subdirectories and names that the pattern does not match are skipped.
    type: list
    elements: str
  sourceselect:
    description: V(first) takes the first source that exists. V(all) merges those that exist, the earlier one winning.
    type: str
    choices: [first, all]
    default: first
  content:
    description: The text of the script, if O(path) is one file.
    type: str
  files:
    description: For a pattern, a mapping from name to text. It wins over O(src), and null drops a name from that.
    type: dict
  state:
    description:
      - V(absent) removes what O(path) matches, but not the directory.
      - While slurm.conf still needs a match, one script that does nothing stays.
    type: str
    choices: [present, absent]
    default: present
  purge:
    description:
      - Remove files and links that the pattern matches and that are not declared.
      - Refused for a bare C(*) in a shared directory, such as C(/etc/slurm).
    type: bool
    default: true
  keep:
    description: Names or patterns of files to leave as they are, such as a package's. They must be able to run.
    type: list
    elements: str
    default: []
  owner:
    description: The scripts' owner.
    type: str
    default: root
  group:
    description: The scripts' group.
    type: str
    default: root
  mode:
    description: The scripts' mode, in octal. Every user must be able to run a task script.
    type: raw
    default: "0755"
  backup:
    description: Keep a hidden copy, which no pattern matches, beside each script that is rewritten or removed.
    type: bool
    default: false
  check_syntax:
    description: Have the host's own interpreter parse each shell or Python script that changes.
    type: bool
    default: true
  scripts:
    description:
      - Several paths in one call. An empty list does nothing.
      - Each entry takes O(type), O(path), O(src), O(content) and O(files). It also takes O(sourceselect), O(state),
        O(purge), O(keep), O(owner), O(group), O(mode), O(backup) and O(check_syntax), which default to the task's.
      - An option that is null or an empty string counts as not given.
    type: list
    elements: dict
  delete_wait:
    description:
      - Seconds to wait for slurmd to be quiet, to delete retired scripts. After that they stay for a later run.
      - One that is the first of its pattern to run stays for as long as slurmd runs.
      - V(0) never deletes them. Use it for a directory that other nodes share.
    type: float
    default: 5
  canary:
    description:
      - When scripts change, run a short job on this node, and wait for its epilog. A free CPU is enough.
      - A reservation keeps other jobs from starting here meanwhile. If the site allows none, there is a warning.
      - If the job fails or the node drains, the former scripts are put back, a drain that the scripts caused is lifted,
        and the task fails with what the job and slurmd said. Under C(PrologFlags=RunInJob) that restarts slurmd.
      - A node that can take no job is refused, and so is one whose slurmd cannot be asked. Where slurmd does not run or
        no controller answers, the scripts are installed with a warning.
    type: bool
    default: false
  canary_timeout:
    description: Seconds that the job may take, from its submission to the end of its epilog.
    type: int
    default: 120
  canary_wait:
    description:
      - Seconds to hold a full node until one of its jobs ends. No script changes before that.
      - V(0) means as long as O(canary_timeout).
    type: int
    default: 0
  canary_partition:
    description: The job's partition. By default one that holds the node, the cluster's default one if possible.
    type: str
  canary_account:
    description: The job's account.
    type: str
  canary_user:
    description: Who submits the job, by default root. An ordinary user is the better test of task scripts.
    type: str
  probe:
    description: When what jobs run changes or would change, also return RV(node), for a play to choose its canary.
    type: bool
    default: false
  bundle:
    description: (internal) The action plugin sends the scripts in it, which keeps their text out of logs.
    type: str
"""

EXAMPLES = r"""
- name: Install the site's prologs over the common ones, and remove any others
  batchyard.hpc.slurm_script:
    type: prolog
    path: /etc/slurm/prolog.d/*
    src: [site/prolog.d, common/prolog.d]
    sourceselect: all
    keep: ["*-vendor"]

- name: Install several kinds in one call, and try them with a real job
  batchyard.hpc.slurm_script:
    scripts:
      - type: epilog
        path: /etc/slurm/epilog.d/*
        src: epilog.d
        files:
          50-scratch: "{{ lookup('ansible.builtin.template', 'scratch.j2') }}"
      - type: task_prolog
        path: /etc/slurm/task_prolog
        content: |
          #!/bin/sh
          echo "export TMPDIR=/scratch/$SLURM_JOB_ID"
    canary: true
    canary_user: alice

- name: Remove one script
  batchyard.hpc.slurm_script:
    type: prolog
    path: /etc/slurm/prolog.d/30-old
    state: absent
"""

RETURN = r"""
run_order:
  description: The scripts in the order in which Slurm runs them, which is reverse byte order; entry after entry.
  returned: success
  type: list
  elements: str
  sample: [/etc/slurm/prolog.d/9-c, /etc/slurm/prolog.d/20-b, /etc/slurm/prolog.d/10-a]
added:
  description: New scripts.
  returned: success
  type: list
  elements: str
updated:
  description: Scripts whose text, owner or mode changed.
  returned: success
  type: list
  elements: str
removed:
  description: Scripts that were deleted.
  returned: success
  type: list
  elements: str
retired:
  description: Scripts that now do nothing, and that a later run may delete.
  returned: success
  type: list
  elements: str
skipped_files:
  description: What the sources hold that was not installed, as paths on the control node.
  returned: success
  type: list
  elements: str
backups:
  description: The copies that O(backup) made.
  returned: success
  type: list
  elements: str
fingerprint:
  description: Equal on hosts that end, or would end, with the same scripts.
  returned: success
  type: str
canary:
  description: V(passed), or V(skipped) with a warning that says why.
  returned: with O(canary), when scripts changed
  type: str
node:
  description: This node before the change.
  returned: with O(probe) or O(canary), when what jobs run changes, or an interrupted canary is still pending
  type: dict
  contains:
    name:
      description: Its name in Slurm.
      type: str
    state:
      description: V(idle), V(busy), V(unavailable), V(no_slurmd), V(no_controller), or V(unknown) if commands fail.
      type: str
    detail:
      description: Slurm's own state and reason, or why it could not be asked.
      type: str
    room_in:
      description: Seconds until a job can start here, by the time limits of its jobs. Null if that is not known.
      type: int
    wait:
      description: Seconds that a canary would wait for room.
      type: int
    reserved:
      description: Whether it is idle in a reservation.
      type: bool
    untried:
      description: Whether it has scripts that a canary has yet to pass.
      type: bool
    unnamed:
      description: The paths that change, and that the loaded slurm.conf does not name.
      type: list
      elements: str
    job:
      description:
        - Whether a canary is V(needed). It is V(useless) if only new paths change, and all are RV(node.unnamed).
        - It is V(optional), and runs only if there is room, if such a path has scripts, which a wrapper may run.
      type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.slurm.script import declaration, planner


def main() -> None:
    entry.execute(AnsibleModule(declaration.ARGUMENTS, supports_check_mode=True), planner.plan)


if __name__ == "__main__":
    main()
