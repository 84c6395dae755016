# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: drift_report
short_description: (internal) Fold what the roles would change on many hosts into one report
version_added: 1.0.0
description:
  - The last step of the playbook C(batchyard.hpc.drift), and of no use without its other plays. Run it once in a play.
  - It reads the survey of those plays, on the control node, and prints a table.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
options:
  json:
    description: A file on the control node to write RV(report) to. It is written in check mode too.
    type: path
"""

EXAMPLES = r"""
- name: Report the drift
  batchyard.hpc.drift_report:
    json: reports/drift.json
  run_once: true
"""

RETURN = r"""
clean:
  description: Whether every host was checked to the end, and none has drifted.
  returned: success
  type: bool
report:
  description: The report.
  returned: success
  type: dict
  contains:
    counts:
      description: The numbers of C(hosts), and of C(clean), C(drifted), C(refused) and C(unreachable) ones.
      type: dict
    clean:
      description: The hosts with nothing to report, as a host list.
      type: str
    drifted:
      description: Each difference as C(what), with its C(hosts) as a host list and their C(names) one by one.
      type: list
      elements: dict
    refused:
      description: In the same form, each reason for which a role stopped.
      type: list
      elements: dict
    unreachable:
      description: In the same form, each reason for which a host could not be reached.
      type: list
      elements: dict
"""
