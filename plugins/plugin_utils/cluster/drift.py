# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From the survey to one report for all hosts."""

from typing import Any, Dict, List, Mapping

from ..fleet import table
from ..fleet.messages import counted, fold
from .survey import Row, Survey

DRIFTED, REFUSED, UNREACHABLE = "drifted", "refused", "unreachable"
TITLES = {DRIFTED: "Drifted", REFUSED: "Refused, and so not checked to the end", UNREACHABLE: "Unreachable"}
TABLE_ROWS = 40


def report(survey: Survey) -> Dict[str, Any]:
    said: Dict[str, List[Row]] = {kind: [] for kind in TITLES}
    held = {host: cluster.drifted(host) for cluster in survey.clusters for host in cluster.reached}
    for host in survey.everyone:
        drifted = [*host.changes, *host.stale]
        drifted += ["a run's change here was never proven"] if host.point else []
        drifted += held.get(host, [])
        found = {UNREACHABLE: [host.lost]} if host.lost else {DRIFTED: drifted, REFUSED: host.faults}
        for kind, texts in found.items():
            said[kind] += [(host.name, text) for text in texts]
    names = {kind: {name for name, _words in rows} for kind, rows in said.items()}
    hosts = {host.name for host in survey.everyone}
    clean = hosts.difference(*names.values())
    return {
        "counts": {"hosts": len(hosts), "clean": len(clean), **{kind: len(each) for kind, each in names.items()}},
        "clean": fold(clean),
        **{kind: table.rows(rows) for kind, rows in said.items()},
    }


def summary(made: Mapping[str, Any]) -> str:
    counts = dict(made["counts"])
    return f"{counted(counts.pop('hosts'), 'host')}: {', '.join(f'{n:,} {kind}' for kind, n in counts.items())}."


def lines(made: Mapping[str, Any]) -> List[str]:
    return [*table.lines(made, TITLES, TABLE_ROWS, "drift_json"), summary(made)]
