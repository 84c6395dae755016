# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A declaration, held against a server's state and guarded. Pure."""

from typing import Callable, List, NamedTuple, Tuple

from ..errors import Findings
from . import guards, target
from .declaration import Declaration
from .schema import Schema
from .state import State
from .table import OPENPBS, TORQUE
from .target import Change

Declare = Callable[[State, Findings], Tuple[Schema, Declaration]]


class Comparison(NamedTuple):
    schema: Schema
    declaration: Declaration
    changes: List[Change]


def compare(state: State, declare: Declare, findings: Findings) -> Comparison:
    schema, declaration = declare(state, findings)
    changes = target.changes(schema, state, declaration)
    guards.check(schema, state, declaration, changes, findings)
    return Comparison(schema, declaration, changes)


def compare_with_nothing(flavor: str, declare: Declare, findings: Findings) -> Comparison:
    """Compare with an empty server. If the flavour is not known, take the one that fits the declaration best."""
    trials = []
    for each in (TORQUE, OPENPBS) if flavor == "auto" else (flavor,):
        trial = Findings(check_mode=True)
        trials.append((trial, compare(State(each), declare, trial)))
        if not trial.faults:
            break
    best, comparison = min(trials, key=lambda pair: len(pair[0].faults))
    findings.faults.extend(best.faults)
    findings.warnings.extend(best.warnings)
    return comparison
