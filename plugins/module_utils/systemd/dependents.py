# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What goes down with a unit: the units that depend on it, and perhaps this very process."""

from typing import List, Sequence

from ..errors import HpcError
from ..runtime import wait_until
from . import systemctl
from .systemctl import State, read_text

# systemd passes a stop or a restart on along these.
FOLLOWERS = ("RequiredBy", "RequisiteOf", "BoundBy", "ConsistsOf")
# These modes spare all but a unit's main process.
SPARING = ("process", "none")


def active(states: Sequence[State]) -> List[State]:
    """The other active units that stop with these, the nearest first."""
    found: List[State] = []
    seen, level = {each.name for each in states}, states
    while True:
        names = sorted({name for each in level for key in FOLLOWERS for name in each.names(key)} - seen)
        if not names:
            return found
        seen.update(names)
        level = [each for each in systemctl.show(*names) or [] if each.active]
        found += level


def bring_back(states: Sequence[State], seconds: float) -> None:
    """Wait for the restarts that systemd has passed on, and start what is still down."""
    # A transient unit, such as a session's scope, has no file to start from.
    names = [each.name for each in states if each.get("UnitFileState") != "transient"]
    if not names:
        return
    wait_until(lambda: not any(each.get("Job") for each in systemctl.show(*names) or []), seconds, 0.25)
    down = [each.name for each in systemctl.show(*names) or [] if not (each.active or each.skipped)]
    if down:
        systemctl.run("reset-failed", "--", *down)
        has_started = systemctl.run("start", "--", *down, seconds=seconds).rc == 0
        # One may also have done its work, and ended well.
        down = [each.name for each in systemctl.show(*down) or [] if each.failed or not (each.active or has_started)]
    if down:
        raise HpcError(f"{', '.join(down)} went down with it, and did not start again")


def kills_us(state: State, kill_mode: str, cgroups: str = "") -> str:
    """Why a stop of the unit would end this process, if it would."""
    rows = (row.split(":", 2) for row in (cgroups or read_text("/proc/self/cgroup")).splitlines())
    group = state.get("ControlGroup")
    inside = group and any(
        kind in ("", "name=systemd") and f"{path}/".startswith(f"{group}/") for _number, kind, path in rows
    )
    if not inside or kill_mode in SPARING:
        return ""
    return (
        f"this task runs inside {state.name}, so with KillMode={kill_mode} a restart would kill it, and nothing could "
        "be undone; leave the restart out, or connect in a session of its own, as pam_systemd gives"
    )
