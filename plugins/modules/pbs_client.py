# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_client
short_description: Make a host from which users submit to Torque or OpenPBS
version_added: 1.1.0
description:
  - Names the server, and on Torque keeps C(trqauthd) running and installs the submit filter where this host's C(qsub)
    reads it.
  - An ordinary user then submits a job, which is deleted before it runs. If the server turns the host away, the change
    is undone, and the failure names the attribute that admits it.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
  - batchyard.hpc.pbs
  - batchyard.hpc.pbs.trial
options:
  server:
    description: The server's name. Left out, the host keeps the one that it has.
    type: str
  submitfilter:
    description: The text of Torque's submit filter. Left out, one that this module has installed is removed.
    type: str
  pbsroot:
    description: PBS's home directory. By default, the one that the installation names.
    type: str
"""

EXAMPLES = r"""
- name: Let users submit from here
  batchyard.hpc.pbs_client:
    server: pbs1.example.org
    trial_user: alice
"""

RETURN = r"""
flavor:
  description: V(torque) or V(openpbs).
  returned: success
  type: str
trial:
  description: What became of each trial job.
  returned: when one was submitted
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.pbs import submit_host

ARGUMENTS = submit_host.ARGUMENTS


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), submit_host.plan)


if __name__ == "__main__":
    main()
