"""Damage to the lines of a real job, for the quick test and the long one."""

import collections
import re

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.oar import hosts, resources
from tests.hosts import oar

SCRAPS = ["", "'", " , ", " = ", "\n", "\r", "\x00", "\udcff", "\ufeff", "\\", "host", "' , x = '", "{{", "9" * 30, "²"]


def fuzz(dice, rounds):
    """Whatever is accepted must account for every character of its line, and any refusal is an HpcError."""
    lines = oar.recorded("oarstat -j 4 -p")["stdout"].splitlines(keepends=True)
    outcomes = collections.Counter()
    for _ in range(rounds):
        text = "".join(dice.sample(lines, 2))
        for _ in range(dice.randint(1, 3)):
            at = dice.randrange(len(text) + 1)
            text = text[:at] + dice.choice(SCRAPS) + text[at + dice.choice([0, 0, 1, 5, 400]) :]
        try:
            pairs = [f"{name}='{value}'" for each in resources.load(text) for name, value in each.items()]
            assert _bare("".join(pairs)) == _bare(text), text
            hosts.variables_by_host(text.split("\n"), "network_address")
            outcomes["read"] += 1
        except HpcError:
            outcomes["refused"] += 1
    return outcomes


def _bare(text):
    return re.sub(r"[\s,\ufeff]", "", text)
