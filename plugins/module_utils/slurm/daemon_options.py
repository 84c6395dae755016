# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The OPTIONS line of the file that slurmd's or sackd's unit reads. The rest of that file is the site's."""

import os
import re
import shlex
from typing import NamedTuple, Optional

from .. import files
from ..systemd.systemctl import State
from ..systemd.unit import Unit
from . import slurmd_options
from .conf import includes
from .fetched import FETCHED


class Options(NamedTuple):
    before: str
    after: str

    @property
    def change(self) -> bool:
        return self.before != self.after


def _name(state: State) -> str:
    return state.name.partition(".")[0]


def variable(state: State) -> str:
    return f"{_name(state).upper()}_OPTIONS"


def path(state: State) -> str:
    """Of the files that the unit reads, the last one that sets the options wins."""
    usual = f"/etc/{'default' if os.path.exists('/etc/debian_version') else 'sysconfig'}/{_name(state)}"
    read = state.environment_files or [usual]
    setting = [each for each in read if re.search(rf"(?m)^[ \t]*{variable(state)}=", includes.read_text(each))]
    return setting[-1] if setting else usual if usual in read else read[-1]


def in_force(state: State) -> str:
    """With those that the unit itself has."""
    own = slurmd_options.current(includes.read_text(path(state)), variable(state))
    return re.sub(rf"\$\{{?{variable(state)}\}}?", lambda _: own, state.command_line)


def plan(unit: Unit, given: str, server: Optional[str]) -> Options:
    """``given`` replaces the host's own options, unless it is empty. A ``server`` of None means not configless."""
    state = unit.state
    file, name = path(state), variable(state)
    old_text = includes.read_text(file)
    before, after = slurmd_options.current(old_text, name), slurmd_options.wanted(old_text, given, server, name)
    if before == after:
        return Options(before, after)
    # A wrapper may read any file.
    is_direct = os.path.basename(state.command_line.partition(" ")[0]) == _name(state)
    if is_direct and not (name in state.command_line and state.environment_files):
        _check_fixed(unit, given, server)
        return Options(state.command_line, state.command_line)
    entry = files.Entry(files.FILE, slurmd_options.rewrite(old_text, after, name).encode(), 0o644)
    files.plan_path(unit.plan, file, entry, "options", unit.findings)
    return Options(before, after)


def _check_fixed(unit: Unit, given: str, server: Optional[str]) -> None:
    """A site's own unit may have its options written out, or leave it to DNS to name the controller."""
    line = unit.state.command_line
    fetches = bool(slurmd_options.server(line)) or (unit.state.active and os.path.exists(FETCHED))
    lacking = [word for word in shlex.split(given) if word not in line]
    if lacking or (bool(slurmd_options.server(line)) if server is None else server and not fetches):
        unit.findings.fault(
            "options" if lacking else "configless",
            f"cannot reach the daemon, as {unit.name} takes no options from a file. Give the unit"
            f" EnvironmentFile=-{path(unit.state)}, and ${variable(unit.state)} in place of the options in ExecStart",
        )
