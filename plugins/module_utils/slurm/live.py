# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the controller in control holds now, which need not be what the files say."""

import contextlib
import os
import re
import socket
import tempfile
from typing import Dict, List, Set

from .. import values
from ..errors import Findings, HpcError
from . import programs, slurmd_options
from .conf import keys, nodes, text
from .conf.text import Line
from .node_state import Controller

#: A question that only adds to what the files say does not hold up a run for longer.
SECONDS = 5

Settings = Dict[str, str]


def why_unreachable(servers: str, seconds: float) -> str:
    """Why none of these controllers, each a host or host:port, takes a connection. Nothing if one does."""
    failures = []
    for server in values.entries(servers):
        host, colon, port = server.rpartition(":")
        host, port = (host, port) if colon and port.isdigit() else (server, "6817")
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=seconds).close()
            return ""
        except (OSError, OverflowError, UnicodeError) as error:
            failures.append(f"{server}: {error}")
    return "; nor from ".join(failures)


def settings(conf: str, lines: List[Line]) -> Settings:
    """The controller's settings, or none if it cannot be asked. ``lines`` are those of ``conf``, or stand in for it."""
    # Slurm's commands try a stopped controller for ten seconds.
    servers = slurmd_options.default_server(lines)
    if not (servers and programs.find("scontrol")) or why_unreachable(servers, 1):
        return {}
    with contextlib.suppress(HpcError):
        if os.path.isfile(conf):
            return programs.loaded_settings(conf, SECONDS)
        with tempfile.NamedTemporaryFile() as stand_in:
            stand_in.write(text.join([line for line in lines if line.key != "include"]).encode("utf-8", "replace"))
            stand_in.flush()
            return {**programs.loaded_settings(stand_in.name, SECONDS), "hash_val": ""}
    return {}


def has_other_text(held: Settings) -> bool:
    """Whether the controller has loaded another slurm.conf, or other included files, than it was asked with."""
    return held.get("hash_val", "").startswith("Different")


def started(held: Settings) -> float:
    """When the controller started. From 23.11 on, a reconfigure is a start."""
    return programs.moment(held.get("boot_time", "")) or 0


def differing_settings(held: Settings, lines: List[Line], names: Set[str]) -> List[Line]:
    """The controller's own value for each of these keys to which the lines give another."""

    def items(value: str) -> Set[str]:
        # It shows slurm as slurm(64030), munge as auth/munge, none as (null), and adds its defaults to a list.
        plain = re.sub(r"\(\d+\)$", "", value.lower().replace("(null)", "none"))
        return {re.sub(r"^\w+/", "", item).rstrip("/") for item in plain.split(",")}

    stated = {key: text.setting(lines, key) for key in sorted(names & held.keys() - keys.REPEATED)}
    differing = [key for key, value in stated.items() if value and not items(value) <= items(held[key])]
    return [Line("slurmctld", key, held[key].replace("(null)", "none"), {}, "") for key in differing]


def has_other_nodes(conf: str, lines: List[Line]) -> bool:
    try:
        known = Controller(conf).nodes()
    except HpcError:
        return True
    held = {name: int(node.fields.get("CPUTot", 0)) for name, node in known.items() if "DYNAMIC_NORM" not in node.flags}
    return held != {name: node.threads for name, node in nodes.defined(lines, Findings()).items()}
