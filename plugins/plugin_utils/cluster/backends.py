# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Each scheduler's back end: its module calls, its survey and its change.

Ansible compiles a collection's files at every run, so a back end is imported only where its scheduler is in use.
"""

from typing import Any, NamedTuple, Type

from .calls import Calls
from .change import Change
from .survey import Cluster
from .table import Scheduler


class Backend(NamedTuple):
    calls: Type[Calls]
    cluster: Type[Cluster]
    change: Type[Change[Any]]


def _slurm() -> Backend:
    from . import slurm_calls, slurm_change, slurm_cluster

    return Backend(slurm_calls.SlurmCalls, slurm_cluster.SlurmCluster, slurm_change.SlurmChange)


def _pbs() -> Backend:
    from . import pbs_calls, pbs_change, pbs_cluster

    return Backend(pbs_calls.PbsCalls, pbs_cluster.PbsCluster, pbs_change.PbsChange)


def backend(scheduler: Scheduler) -> Backend:
    return {"slurm": _slurm, "pbs": _pbs}[scheduler.name]()
