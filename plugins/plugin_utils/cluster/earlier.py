# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What to make of the restore points that earlier runs have left."""

from typing import Mapping, NamedTuple, Set

from ...module_utils import hostlist
from ...module_utils.phases import Json
from .survey import Cluster, Host


class Earlier(NamedTuple):
    """A change that was never proven. Its first host is its ``anchor``, whose point is the first to go."""

    #: What that run knew of the cluster before it. Empty if there is no such change.
    notes: Json
    #: Whether any point may be of such a change.
    is_open: bool
    #: The hosts that an undo may take back past that change: all that it has touched, or none.
    restorable: Set[str]


def find(survey: Cluster, hosts: Mapping[str, Host]) -> Earlier:
    points = {name: host.point for name, host in hosts.items() if host.point}
    # A host that was away at the end keeps the point of a change that all others have behind them.
    still_open = {name: point for name, point in points.items() if not _is_closed(point["notes"], hosts)}
    notes: Json = next((point["notes"] for point in still_open.values() if point["notes"]), {})
    needed = [*survey.inventory.get(survey.scheduler.controller, []), notes.get("anchor")]
    needed += hostlist.expand(notes.get("hosts", ""))
    whole = all(
        point["intact"] and point["notes"].get("change") == notes.get("change") for point in still_open.values()
    )
    return Earlier(notes, bool(still_open), set(still_open) if whole and hosts.keys() >= set(needed) else set())


def _is_closed(notes: Json, hosts: Mapping[str, Host]) -> bool:
    anchor = hosts.get(notes.get("anchor", ""))
    return bool(anchor and (anchor.point or {"notes": {}})["notes"].get("change") != notes["change"])
