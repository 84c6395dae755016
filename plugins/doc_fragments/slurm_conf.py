# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  path:
    description: Where slurm.conf is. C(gres.conf) and C(cgroup.conf) go beside it.
    type: path
    default: /etc/slurm/slurm.conf
  config:
    description:
      - Settings, under Slurm's own keys in any case. A null value leaves the key out.
      - Booleans become C(YES) and C(NO). A list repeats the line where Slurm does (C(SlurmctldHost), C(Include),
        C(NodeSet), C(Prolog)...) and is joined with commas elsewhere. A mapping becomes C(flag,name=value).
    type: dict
  nodes:
    description: One mapping for each C(NodeName) line, or for an C(Include) among them. C(DEFAULT) may repeat. At most
      100,000 nodes.
    type: list
    elements: raw
  partitions:
    description: One mapping for each C(PartitionName) line, or for an C(Include) among them. Times must be quoted, as
      in V("48:00:00").
    type: list
    elements: raw
  gres:
    description: One mapping for each line of C(gres.conf). An empty list removes a file that this collection wrote.
    type: list
    elements: raw
  cgroup:
    description: The settings of C(cgroup.conf). An empty mapping removes a file that this collection wrote.
    type: dict
  files:
    description:
      - Further files, by their names below slurm.conf's directory, such as C(topology.conf), C(job_submit.lua) or one
        that is included. Each goes to the hosts that read it.
      - A value is the text, or null to remove the file, or a mapping. That has C(src), a file on the control node, or
        C(content), and may have C(mode) and C(secret), which keeps the text out of diffs and messages.
    type: dict
  prefix:
    description: Where Slurm is installed, as in C(/opt/slurm). By default, where its systemd units start it from.
    type: path
"""

    SERVICE = r"""
options:
  manage_config:
    description: Write the files. If false, the site writes them, and delivers its own changes to a running daemon.
    type: bool
    default: true
  enable_configless:
    description: Add C(enable_configless) to SlurmctldParameters.
    type: bool
    default: true
  key:
    description: The key of C(auth/slurm) in base64, for C(slurm.key). If not given, the host's is left alone.
    type: str
  key_force:
    description: Replace a different key even while the daemon uses it. Without this, check mode only warns.
    type: bool
    default: false
  wait:
    description: Seconds that the daemon has to answer after a start.
    type: int
    default: 60
notes:
  - Unless O(config) has them, SlurmUser is C(slurm), StateSaveLocation is C(/var/spool/slurmctld) and SlurmdSpoolDir
    is C(/var/spool/slurmd).
"""
