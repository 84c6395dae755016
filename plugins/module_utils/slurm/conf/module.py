# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of slurm_conf."""

import hashlib
import os

from ...change import Plan, Step
from ...entry import Params
from ...errors import Findings
from ...runtime import Marker
from ...systemd.restart import RELOAD, RESTART
from .. import fit, programs
from . import compare
from .declaration import declare
from .plan import plan_files


def plan(params: Params, findings: Findings) -> Plan:
    planned, declaration = Plan(), declare(params, findings)
    programs.use_prefix(params["prefix"], findings)
    change = plan_files(planned, declaration, findings)
    fit.check_any_host(declaration, change.old, change.new, findings)
    needed = action = change.action(compare.controller_restart_keys(change.version))
    # The caller's handler does the work. It is pending until a run has lived to say so.
    for each in (RELOAD, RESTART):
        marker = Marker(f"slurm-conf-{hashlib.sha256(os.fsencode(declaration.path)).hexdigest()[:16]}-{each}")
        if marker.is_set():
            planned.changes.append(f"an interrupted change of {declaration.path} needs a {each}")
        if marker.is_set() or each == action:
            planned.owe(marker, Step(f"ask for a {each}", lambda: None), final=True)
            needed = each
    planned.result.update(path=declaration.path, restart=needed == RESTART, reconfigure=needed == RELOAD)
    return planned
