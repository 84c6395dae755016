# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: munge_service
short_description: Run munge with a given key
version_added: 1.0.0
description:
  - Installs the key, and has munged enabled and running. munged reads the key only when it starts, so a new key
    restarts it.
  - If munged then cannot encode and decode a credential, the old key is restored.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
options:
  key:
    description: The key in base64, 32 to 65,536 bytes. If not given, the host's key is left alone.
    type: str
  force:
    description:
      - Replace a different key even while a daemon of Slurm's runs on the host, or a login node's commands work.
      - Without it that is refused, since it cuts the host off from all that keep the old key. Check mode only warns.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Run munge with the cluster's key
  batchyard.hpc.munge_service:
    key: "{{ munge_key }}"
"""

RETURN = r"""
restarted:
  description: A running munged was restarted.
  returned: success
  type: bool
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.slurm import munge


def main() -> None:
    entry.execute(AnsibleModule(munge.ARGUMENTS, supports_check_mode=True), munge.plan)


if __name__ == "__main__":
    main()
