# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What ``adopt`` reads. A module that returns ``config``, a mapping of role variables, joins with a row.

As slurm_info does, it may also return ``comments``, ``files``, ``secrets`` and ``notes``.
"""

from typing import Any, Callable, Dict, List, Mapping, NamedTuple, Sequence, Tuple

from ...module_utils.roles import ROLES
from . import slurm
from .reading import Reading


class Source(NamedTuple):
    title: str
    module: str
    #: The roles whose variables it gives. A host of the first has the last word, and one of those must be read.
    roles: Tuple[str, ...]
    #: The module's options, from the host's roles and from a function that gives the value of one of its variables.
    options: Callable[[List[str], Callable[[str], Any]], Dict[str, Any]] = lambda _roles, _variable: {}
    #: Amends the hosts' readings, the leading one first, before they are compared.
    align: Callable[[Sequence[Reading]], None] = lambda _readings: None

    def roles_of(self, groups: Sequence[str]) -> List[str]:
        return [role for role in self.roles if ROLES[role].group in groups]

    def hosts(self, groups: Mapping[str, Sequence[str]]) -> List[str]:
        return list(dict.fromkeys(host for role in self.roles for host in groups.get(ROLES[role].group, [])))


SOURCES = (
    Source("Slurm", "slurm_info", ("slurmctld", "slurmd", "slurm_login"), slurm.options, slurm.align),
    Source("slurmdbd", "slurmdbd_info", ("slurmdbd",), slurm.path),
    Source("Accounting", "slurm_accounting_info", ("slurmdbd",), slurm.path),
    Source("PBS", "pbs_info", ("pbsserver",), lambda _roles, variable: {"binpath": variable("pbsserver_binpath")}),
)
