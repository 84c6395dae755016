# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: systemd_override
short_description: Manage a systemd drop-in that systemd has checked first
version_added: 1.0.0
description:
  - Writes C(/etc/systemd/system/UNIT.d/NAME.conf), mode 0444 in a directory of mode 0555, both owned by root.
  - The host's own systemd checks a staged copy first, in check mode too. A line that it would drop, or a unit that
    would not load, is refused. Deprecations, faults in other drop-ins and later drop-ins that override this one warn.
  - Reloads systemd when the file changes, and also when the file is there but was never loaded.
  - A unit that is masked or not installed yet, or a host whose systemd is not running, gets the file and a warning.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change
options:
  unit:
    description:
      - A unit of any type. C(.service) is implied.
      - Also a template such as V(getty@.service), an instance, a prefix such as V(user-.slice), or a bare type such
        as V(service), which stands for every unit of that type.
    type: str
    required: true
  name:
    description: The drop-in's file name. C(.conf) is implied. systemd applies drop-ins in the order of their names.
    type: str
    default: batchyard
  sections:
    description:
      - The settings, as a mapping of sections to mappings of keys. Give this or O(content).
      - A string is in systemd's syntax, specifiers included. A boolean becomes C(yes) or C(no). Null leaves a key out.
      - A list writes the key once for each item, and an empty string first in it resets the key.
        Only C(ExecStart) is reset for you.
      - C(Environment) also takes a mapping, whose values reach the process exactly as they are given.
    type: dict
  content:
    description: The file's text, taken as written but for a byte order mark and CRLF line ends.
    type: str
  state:
    description: V(absent) removes the drop-in, and its directory if that is then empty.
    type: str
    choices: [present, absent]
    default: present
  restart:
    description:
      - Restart the unit if it is running on older settings. For a template or a prefix, restart each such unit in turn.
      - If it does not stay up, the former file is put back and the unit is restarted with it.
      - A stopped unit is not started. Slices, scopes, targets and devices are never restarted.
    type: bool
    default: false
  settle:
    description: Seconds that the unit must stay up after a restart.
    type: float
    default: 2
  timeout:
    description: Seconds that C(systemctl restart) may take.
    type: float
    default: 180
notes:
  - Values of C(Environment) are kept out of messages, the diff and the log. Any user of the host can still read them
    with C(systemctl show), so keep real secrets in an C(EnvironmentFile).
"""

EXAMPLES = r"""
- name: Raise the limits of slurmd, and restart it if it runs without them
  batchyard.hpc.systemd_override:
    unit: slurmd
    name: limits
    sections:
      Service:
        LimitNOFILE: 131072
        LimitMEMLOCK: infinity
        Environment: {HTTPS_PROXY: "http://user:p%40ss@proxy.example.org:3128"}
    restart: true

- name: Run a timer hourly in place of its own schedule
  batchyard.hpc.systemd_override:
    unit: fstrim.timer
    name: schedule
    sections:
      Timer:
        OnCalendar: ["", hourly]

- name: Cap the memory of each user on a login node
  batchyard.hpc.systemd_override:
    unit: user-.slice
    name: memory
    content: |
      [Slice]
      MemoryMax=16G

- name: Take a drop-in away
  batchyard.hpc.systemd_override:
    unit: slurmd
    name: limits
    state: absent
    restart: true
"""

RETURN = r"""
path:
  description: The drop-in's path.
  returned: success
  type: str
  sample: /etc/systemd/system/slurmd.service.d/limits.conf
reloaded:
  description: Whether systemd was reloaded, or in check mode would be.
  returned: success
  type: bool
restarted:
  description: Whether a unit was restarted, or in check mode would be.
  returned: success
  type: bool
"""

from ..module_utils import entry
from ..module_utils.systemd import override

ARGUMENTS = {
    "unit": {"type": "str", "required": True},
    "name": {"type": "str", "default": "batchyard"},
    "sections": {"type": "dict"},
    "content": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "restart": {"type": "bool", "default": False},
    "settle": {"type": "float", "default": 2},
    "timeout": {"type": "float", "default": 180},
}


def main() -> None:
    entry.execute(entry.DiscreetModule(ARGUMENTS), override.plan)


if __name__ == "__main__":
    main()
