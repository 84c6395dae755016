# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Validates and predicts the change. What an earlier task would have made is only a warning here.
    support: full
  diff_mode:
    description: Shows what differs.
    support: full
  platform:
    description: Target systems.
    support: N/A
    platforms: posix
notes:
  - Returns C(changes), a short phrase for each difference that it found.
  - Faulty input changes nothing, and the failure returns C(faults), each with its C(place) and C(message).
  - A change that fails is undone. The failure returns C(rolled_back), and C(not_restored) for what is left.
"""

    ROLE = r"""
options:
  for_role:
    description: (internal) The role that calls, so that a fault names the role's variable and not the option.
    type: str
"""

    INFO = r"""
options: {}
attributes:
  check_mode:
    description: Changes nothing in any mode.
    support: full
  diff_mode:
    description: There is no change to show.
    support: N/A
  platform:
    description: Target systems.
    support: N/A
    platforms: posix
"""
