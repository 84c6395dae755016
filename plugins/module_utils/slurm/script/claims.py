# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Remembering which type of script each path was installed as, so that separate tasks cannot fight over it.

The record is kept under /run. That is enough, since the second of two such tasks is refused at its first try.
"""

import os
from typing import Dict

from ... import records, runtime
from ...errors import Findings
from .outcome import Outcome

RECORD = runtime.Marker("slurm-script-types")


def read() -> Dict[str, str]:
    try:
        return dict(records.load(RECORD.path, {}))
    except (OSError, ValueError):
        return {}


def check(outcome: Outcome, claims: Dict[str, str], findings: Findings) -> None:
    types = {each.type for each in outcome.sets}
    for path, item in outcome.items.items():
        mine, other = item.declared.type, claims.get(path)
        loses_text = item.before and not item.is_leftover and (item.after is None or item.has_new_text)
        if other and other not in types and loses_text and item.declared.present:
            findings.fault(
                path,
                f"another task installed this as {other}, and {item.declared.path} would take it for the {mine}; "
                "use paths that do not overlap, or remove it first with state: absent",
            )


def record(outcome: Outcome, claims: Dict[str, str]) -> None:
    current = {path: kind for path, kind in claims.items() if os.path.lexists(path)}
    current.update((path, each.type) for each in outcome.sets for path in each.by_path())
    records.save(RECORD.path, dict(sorted(current.items())))
