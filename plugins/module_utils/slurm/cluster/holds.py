# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeping users' jobs off nodes while a change is unproven, and off nodes that an operator has set down."""

import contextlib
from typing import Iterable, Mapping

from ...errors import HpcError
from ...runtime import wait_until
from ...values import grouped
from .. import programs, reservation
from ..node_state import Controller, NodeState

TRIAL = "batchyard-trial"
#: A killed run keeps jobs from starting for no longer than this.
TRIAL_SECONDS = 900
RESPONSE_SECONDS = 15
SILENT = {"DOWN", "DRAIN", "NOT_RESPONDING"}


def for_trial(user: str, conf: str) -> str:
    """Let only the trial start on any node, or say why that cannot be."""
    try:
        reservation.hold(TRIAL, "ALL", user, TRIAL_SECONDS, conf)
    except HpcError as error:
        return str(error)
    return ""


def release(name: str, conf: str) -> None:
    def released() -> bool:
        with contextlib.suppress(HpcError):
            reservation.release(name, conf)
            return True
        return False

    # A job in it may still be completing.
    if not wait_until(released, RESPONSE_SECONDS, 0.5):
        reservation.release(name, conf)


def release_again(canaries: Iterable[str], conf: str) -> None:
    """slurmctld saves its state seconds late, so after a power cut it may hold a node that its canary has released."""
    for name in (reservation.CANARY + node for node in canaries):
        for job in programs.jobs_named(name, conf):
            programs.cancel(job, conf)
        release(name, conf)


def drain(conf: str, reasons: Mapping[str, str]) -> None:
    for reason, names in grouped((reason, name) for name, reason in reasons.items()).items():
        Controller(conf).update(names, "drain", reason)


def restore_downs(conf: str, nodes: Mapping[str, NodeState], reasons: Mapping[str, str]) -> None:
    """Turn those drains into plain downs again, where slurmd is silent. Slurm calls a node that it undrains, and one
    that answers would open.
    """
    held = [name for name in reasons if name in nodes and nodes[name].closure.reason == reasons[name]]
    with contextlib.suppress(HpcError):
        Controller(conf).update([name for name in held if nodes[name].flags >= SILENT], "undrain", "")
