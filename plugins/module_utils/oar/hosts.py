# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The hosts among a job's resources, and their variables."""

import collections
import re
from typing import Any, Counter, Dict, Iterable, Set

from ..errors import HpcError
from . import resources
from .report import in_natural_order

#: How OAR 2 and OAR 3 print a property that has no value.
UNSET = ("", "None")

_HOST_NAME = re.compile(r"\w[\w.:-]*", re.ASCII)


def variables_by_host(lines: Iterable[str], host_property: str) -> Dict[str, Dict[str, Any]]:
    """Hosts come in natural order. A licence or a disk is a resource too, but only type ``default`` makes a host."""
    properties: Dict[str, Dict[str, Set[str]]] = {}
    cores: Counter[str] = collections.Counter()
    for resource in resources.parse(lines, ["type", host_property]):
        host = resource[host_property]
        if resource["type"] != "default" or host in UNSET:
            continue
        if not _HOST_NAME.fullmatch(host):
            raise HpcError(f"the {host_property} {host[:80]!r} is not a host name")
        cores[host] += 1
        seen = properties.setdefault(host, collections.defaultdict(set))
        for name, value in resource.items():
            seen[name].add(value)
    if not cores:
        raise HpcError(f"no host: no resource has the type 'default' and a {host_property}")
    return {host: _variables(properties.pop(host), cores[host]) for host in in_natural_order(cores)}


def _variables(seen: Dict[str, Set[str]], cores: int) -> Dict[str, Any]:
    properties = {name: in_natural_order(seen[name].difference(UNSET)) for name in sorted(seen)}
    return {
        **{f"oar_{name}": ",".join(values) for name, values in properties.items()},
        "oar_properties": properties,
        "oar_cores": cores,
        "oar_cpusets": properties.get("cpuset", []),
    }
