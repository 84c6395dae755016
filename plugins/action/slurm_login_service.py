# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the sources of slurm_login_service's files."""

from ..plugin_utils import file_sources


class ActionModule(file_sources.Action):
    pass
