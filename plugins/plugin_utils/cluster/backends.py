# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Each scheduler's back end: its module calls, its survey and its change."""

from typing import Any, NamedTuple, Type

from .calls import Calls
from .change import Change
from .pbs_calls import PbsCalls
from .pbs_change import PbsChange
from .pbs_cluster import PbsCluster
from .slurm_calls import SlurmCalls
from .slurm_change import SlurmChange
from .slurm_cluster import SlurmCluster
from .survey import Cluster


class Backend(NamedTuple):
    calls: Type[Calls]
    cluster: Type[Cluster]
    change: Type[Change[Any]]


BACKENDS = {
    "slurm": Backend(SlurmCalls, SlurmCluster, SlurmChange),
    "pbs": Backend(PbsCalls, PbsCluster, PbsChange),
}
