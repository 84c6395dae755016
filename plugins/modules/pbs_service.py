# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_service
short_description: Keep a PBS server's files in order, and the server running
version_added: 1.0.0
description:
  - Writes the server's environment, name and submit filter, and has the server enabled, running and answering.
  - It restarts the server only for a new environment or name. If it then does not answer, the old files come back.
  - On OpenPBS a restart spares the host's own MoM, and keeps offline states and comments. A dead daemon is started.
  - A new submit filter is taken back if it stops a trial job from being submitted.
  - It creates Torque's database only if C(server_priv) holds no data, because that wipes queues, jobs and nodes.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
  - batchyard.hpc.pbs
  - batchyard.hpc.pbs.trial
  - batchyard.hpc.pbs.part
options:
  pbsroot:
    description: The server's home directory. By default, the one that the installation names.
    type: str
  server_name:
    description: The name in Torque's C(server_name) file, or C(PBS_SERVER) in OpenPBS's C(/etc/pbs.conf).
    type: str
  env:
    description: The whole of C(pbs_environment). A name with V(null) is inherited. Left out, the file is left alone.
    type: dict
  submitfilter:
    description:
      - The text of Torque's submit filter, installed as C(submit_filter) in O(pbsroot) and named in C(torque.cfg).
      - Left out, a filter is removed if this module wrote its line in C(torque.cfg).
    type: str
  ignoretorquecfg:
    description: Never touch C(torque.cfg).
    type: bool
    default: false
  manage_service:
    description: If V(false), only the files are managed, and neither the database nor any daemon.
    type: bool
    default: true
  service:
    description: The server's systemd unit. By default C(pbs_server) on Torque, and C(pbs) on OpenPBS.
    type: str
  scheduler_service:
    description: The unit of Torque's scheduler, such as C(pbs_sched) or C(maui), to keep enabled and running.
    type: str
  wait:
    description: Seconds to wait for a server to start and answer.
    type: int
    default: 300
"""

EXAMPLES = r"""
- name: Run the server, with a submit filter
  batchyard.hpc.pbs_service:
    env: {PATH: "/bin:/usr/bin", LANG: C}
    submitfilter: "{{ lookup('ansible.builtin.file', 'submit_filter') }}"
"""

RETURN = r"""
flavor:
  description: V(torque) or V(openpbs).
  returned: success
  type: str
pbsroot:
  description: The server's home directory.
  returned: success
  type: str
trial:
  description: What became of each trial job.
  returned: when one was submitted
  type: list
  elements: str
restarted:
  description: Whether a running server was restarted.
  returned: success
  type: bool
started:
  description: Whether a stopped server was started.
  returned: success
  type: bool
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.pbs import role_run, service

ARGUMENTS = {**service.ARGUMENTS, **role_run.PART_OF}


def main() -> None:
    planner = role_run.joining("pbsserver", service.plan, is_judged=False)
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), planner)


if __name__ == "__main__":
    main()
