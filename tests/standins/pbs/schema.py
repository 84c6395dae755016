"""The attributes of each flavour, as measured: each was set to ``tried`` on a real server, read back and unset."""

import csv
import functools
from pathlib import Path
from typing import NamedTuple

RECORDED = Path(__file__).parent / "recorded"

# From the servers' queue attribute tables.
ROUTE_ONLY = {
    *("alt_router", "route_destinations", "route_held_jobs"),
    *("route_lifetime", "route_retry_time", "route_waiting_jobs"),
}
_EXECUTION_ONLY = """checkpoint_min kill_delay max_group_run max_user_run rendezvous_retry reserved_expedite
    reserved_sync resources_assigned resources_available"""
_TORQUE_EXECUTION_ONLY = " checkpoint_defaults checkpoint_dir is_transit keep_completed"
_OPENPBS_EXECUTION_ONLY = """ backfill_depth default_chunk max_group_res max_group_res_soft max_group_run_soft max_run
    max_run_res max_run_res_soft max_run_soft max_user_res max_user_res_soft max_user_run_soft node_group_key"""
EXECUTION_ONLY = {
    "torque": set((_EXECUTION_ONLY + _TORQUE_EXECUTION_ONLY).split()),
    "openpbs": set((_EXECUTION_ONLY + _OPENPBS_EXECUTION_ONLY).split()),
}


class Row(NamedTuple):
    object: str
    name: str
    type: str
    default: str
    tried: str
    #: Empty if the value is accepted but never listed, and "(refused)" if it is not accepted.
    read_back: str
    #: "ok", "refused" or "no effect".
    unset: str
    after_unset: str
    #: "kept", "lost" or, where it was not tried, empty.
    restart: str

    @property
    def base(self):
        return self.name.partition(".")[0]


@functools.cache
def rows(flavor, kind):
    """The rows of "server", "queue", "node" or (built-in) "resource", by name."""
    with open(RECORDED / f"{flavor}-attributes.tsv", newline="") as handle:
        table = [Row(**row) for row in csv.DictReader(handle, delimiter="\t", restval="")]
    return {row.name: row for row in table if row.object == kind}


@functools.cache
def bases(flavor, kind):
    """One row for each attribute, by its lower-case name without a resource. A settable row wins."""
    ordered = sorted(rows(flavor, kind).values(), key=lambda row: row.type != "read-only")
    return {row.base.lower(): row for row in ordered}


@functools.cache
def verdicts(flavor, file):
    """For each line that was tried in a file of a real daemon, what the daemon logged against it."""
    with open(RECORDED / f"{flavor}-lines.tsv", newline="") as handle:
        table = csv.DictReader(handle, delimiter="\t", restval="", quoting=csv.QUOTE_NONE)
        return {row["line"]: row["logged"] for row in table if row["file"] == file}
