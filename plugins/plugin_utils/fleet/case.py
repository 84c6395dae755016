# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a check is given."""

from typing import Any, Dict, NamedTuple, Tuple


class Case(NamedTuple):
    """One distinct set of the variables that a check reads, converted as the role's argument spec says."""

    variables: Dict[str, Any]
    #: The places that have no usable value, and so are left out or at their default.
    gaps: Tuple[str, ...]
    #: Where a relative source is sought, and Ansible's loader to read it.
    directories: Tuple[str, ...]
    loader: Any
    #: The PBS flavour for a server whose own is auto.
    pbs_flavor: str
