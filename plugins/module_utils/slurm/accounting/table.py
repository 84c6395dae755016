# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The keys of each kind of object. Validation, reading, comparison, purging, export and the reference all use it."""

from typing import Dict, NamedTuple, Tuple

from . import datatypes as types
from .datatypes import Type

QOS, ACCOUNT, ASSOCIATION, USER = "QOS", "account", "association", "user"


class Key(NamedTuple):
    name: str
    type: Type
    aliases: Tuple[str, ...] = ()
    #: The canonical value that Slurm shows while it is unset.
    default: str = ""
    since: Tuple[int, int] = (0, 0)
    #: Whether ``purge: [limits]`` unsets it.
    is_limit: bool = True
    #: Kept with the account itself, for all clusters, and not with its association.
    is_shared: bool = False
    #: sacctmgr's name for it in every version, and its column, if they are others.
    sent_as: str = ""
    read_as: str = ""

    @property
    def option(self) -> str:
        return self.sent_as or self.name

    @property
    def column(self) -> str:
        return self.read_as or self.option


def _per(name: str, kind: Type, *plain: str) -> Tuple[Key, Key]:
    """A QOS's limit for each user, and for each account."""
    short = "MaxTRESRunMins" in name
    return (
        Key(f"{name}PerUser", kind, (f"{name}PU", *plain), sent_as=f"{name}PU" if short else ""),
        Key(f"{name}PerAccount", kind, (f"{name}PA",), sent_as=f"{name}PA" if short else ""),
    )


_LIMITS = (
    Key("GrpJobs", types.COUNT),
    Key("GrpJobsAccrue", types.COUNT),
    Key("GrpSubmitJobs", types.COUNT, ("GrpSubmit",)),
    Key("GrpWall", types.MINUTES),
    Key("GrpTRES", types.TRES),
    Key("GrpTRESMins", types.TRES),
    Key("GrpTRESRunMins", types.TRES),
    Key("MaxWall", types.MINUTES, ("MaxWallDurationPerJob",)),
    Key("MaxTRESPerJob", types.TRES, ("MaxTRES", "MaxTRESPJ")),
    Key("MaxTRESMinsPerJob", types.TRES, ("MaxTRESMins", "MaxTRESMinsPJ")),
    Key("MaxTRESPerNode", types.TRES, ("MaxTRESPN",)),
    Key("MinPrioThresh", types.COUNT, ("MinPrioThreshold",)),
)
_ASSOCIATION = (
    Key("Fairshare", types.SHARE, ("Share", "Shares"), default="1"),
    Key("Priority", types.COUNT),
    Key("QOS", types.QOS_LIST, ("QosLevel",)),
    Key("DefaultQOS", types.NAME),
    *_LIMITS,
    Key("MaxJobs", types.COUNT),
    Key("MaxJobsAccrue", types.COUNT),
    Key("MaxSubmitJobs", types.COUNT, ("MaxSubmit",)),
    Key("Comment", types.TEXT, since=(23, 2), is_limit=False),
)
_QOS = (
    Key("Description", types.TEXT, is_limit=False),
    Key("Priority", types.COUNT, default="0"),
    Key("Flags", types.FLAGS),
    Key("Preempt", types.NAMES),
    Key("PreemptMode", types.PREEMPT_MODE, default="cluster"),
    Key("PreemptExemptTime", types.TIME),
    Key("GraceTime", types.SECONDS, default="0"),
    Key("UsageFactor", types.FACTOR, default="1.000000"),
    Key("UsageThreshold", types.FACTOR),
    Key("LimitFactor", types.FACTOR, default="0.000000", since=(21, 8)),
    *_LIMITS,
    Key("MinTRESPerJob", types.TRES, ("MinTRES",)),
    *_per("MaxJobs", types.COUNT, "MaxJobs"),
    *_per("MaxJobsAccrue", types.COUNT),
    *_per("MaxSubmitJobs", types.COUNT, "MaxSubmitJobs", "MaxSubmitPU"),
    *_per("MaxTRES", types.TRES),
    *_per("MaxTRESRunMins", types.TRES),
)
_ACCOUNT = (
    Key("Parent", types.NAME, ("ParentName",), is_limit=False, read_as="ParentName"),
    Key("Description", types.TEXT, is_limit=False, is_shared=True),
    Key("Organization", types.TEXT, is_limit=False, is_shared=True),
    Key("Flags", types.ACCOUNT_FLAGS, since=(24, 5), is_limit=False, is_shared=True),
    Key("Coordinators", types.NAMES, is_limit=False, is_shared=True),
    *_ASSOCIATION,
)
_USER = (
    Key("DefaultAccount", types.NAME, is_limit=False),
    Key("AdminLevel", types.LEVEL, default="None", is_limit=False),
)

KEYS: Dict[str, Dict[str, Key]] = {
    kind: {key.name: key for key in keys}
    for kind, keys in ((QOS, _QOS), (ACCOUNT, _ACCOUNT), (ASSOCIATION, _ASSOCIATION), (USER, _USER))
}
#: By each name and alias in lower case.
SPELLINGS: Dict[str, Dict[str, Key]] = {
    kind: {name.lower(): key for key in keys.values() for name in (key.name, *key.aliases)}
    for kind, keys in KEYS.items()
}
#: Slurm's older keys for a single TRES, and what to write in their place.
REPLACED = {
    "grpcpus": "GrpTRES: {cpu: N}",
    "grpcpumins": "GrpTRESMins: {cpu: N}",
    "grpcpurunmins": "GrpTRESRunMins: {cpu: N}",
    "grpmem": "GrpTRES: {mem: N}",
    "grpmemory": "GrpTRES: {mem: N}",
    "grpnodes": "GrpTRES: {node: N}",
    "maxcpus": "MaxTRESPerJob: {cpu: N}",
    "maxcpumins": "MaxTRESMinsPerJob: {cpu: N}",
    "maxnodes": "MaxTRESPerJob: {node: N}",
}
