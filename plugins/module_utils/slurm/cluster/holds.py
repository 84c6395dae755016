# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeping users' jobs off nodes while a change is unproven, and off nodes that an operator has set down."""

import contextlib
from typing import Dict, List, Mapping

from ... import hostlist
from ...errors import HpcError
from ...runtime import wait_until
from .. import reservation
from ..node_state import Controller, NodeState

TRIAL, DOWN = "batchyard-trial", "batchyard-down"
#: A killed run keeps jobs from starting for no longer than this.
TRIAL_SECONDS = 900
RESPONSE_SECONDS = 15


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


def drain_downs(conf: str, reasons: Mapping[str, str]) -> None:
    """With ReturnToService=2, a slurmd that is heard from opens its node, whoever set it down. A drain holds."""
    _set(Controller(conf), reasons, "drain")


def restore_downs(conf: str, nodes: Mapping[str, NodeState], reasons: Mapping[str, str]) -> None:
    """Turn those drains into plain downs again. Should that fail, the nodes stay drained."""
    controller = Controller(conf)
    held = {name: nodes[name] for name in reasons if name in nodes and nodes[name].closure.reason == reasons[name]}
    names = [name for name, node in held.items() if "DRAIN" in node.flags]
    dead = [name for name in names if {"DOWN", "NOT_RESPONDING"} <= held[name].flags]
    alive = [name for name in names if name not in dead]
    with contextlib.suppress(HpcError):
        controller.update(dead, "undrain", "")
        if alive:
            reservation.hold(DOWN, hostlist.compress(alive), "root", 4 * RESPONSE_SECONDS, conf)
            # Slurm calls a node that it undrains, and would open one that was set down before it has answered.
            controller.update(alive, "undrain", "")
            wait_until(lambda: not _silent(controller.nodes(), alive), RESPONSE_SECONDS, 0.5)
            _set(controller, {name: reasons[name] for name in alive}, "down")
            release(DOWN, conf)


def _silent(nodes: Mapping[str, NodeState], names: List[str]) -> bool:
    return any("NOT_RESPONDING" in nodes[name].flags for name in names)


def _set(controller: Controller, reasons: Mapping[str, str], wanted: str) -> None:
    by_reason: Dict[str, List[str]] = {}
    for name, reason in reasons.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        controller.update(names, wanted, reason)
