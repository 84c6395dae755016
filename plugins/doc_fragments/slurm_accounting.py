# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  cluster:
    description: The cluster. By default it is the ClusterName of slurm.conf, or else the database's only one.
    type: str
  path:
    description: slurm.conf, if it is not in a usual place. Where there is none, the slurmdbd.conf beside it serves.
    type: path
"""
