# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_mom
short_description: Keep a Torque or OpenPBS MoM running on its server and its config
version_added: 1.1.0
description:
  - Changes the declared lines of C(mom_priv/config), and leaves the others. OpenPBS's C(pbs_mom) checks the file first.
  - The MoM gets a HUP where that is enough. If it then ends, or its log objects to a new line, the change is undone.
  - A MoM that has jobs is never restarted, as they would lose their exit status. It is left as RV(pending).
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
  - batchyard.hpc.pbs
options:
  server:
    description: The server's name. Left out, the host keeps the one that it has.
    type: str
  config:
    description: Settings by name, with or without the C($). V(null) removes one, and a list is one line for each value.
    type: dict
  resources:
    description: Static resources, which are the lines without a C($).
    type: dict
  node_name:
    description: The name under which the server knows this host, if that is not its host name.
    type: str
  pbsroot:
    description: PBS's home directory. By default, the one that the installation names.
    type: str
  service:
    description: The MoM's systemd unit. By default C(pbs_mom) on Torque, and C(pbs) on OpenPBS.
    type: str
  wait:
    description: Seconds to wait for the MoM to start, and for the server to show it up.
    type: int
    default: 120
  await_server:
    description: After a start, fail unless the server shows the node up. It only warns where this host cannot ask.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Run the MoM, with shared home directories
  batchyard.hpc.pbs_mom:
    server: pbs1.example.org
    config:
      usecp: ["*:/home /home"]
      prologalarm: 60
"""

RETURN = r"""
flavor:
  description: V(torque) or V(openpbs).
  returned: success
  type: str
restarted:
  description: Whether a running MoM was restarted.
  returned: success
  type: bool
started:
  description: Whether a stopped MoM was started.
  returned: success
  type: bool
pending:
  description: Why the MoM still needs a restart, or nothing. A later run does it once the node has no jobs.
  returned: success
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.pbs import mom

ARGUMENTS = mom.ARGUMENTS


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), mom.plan)


if __name__ == "__main__":
    main()
