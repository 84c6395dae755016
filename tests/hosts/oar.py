"""OAR for tests: a host with Debian's Perl oarprint, generated input, and what a real server printed."""

import json
import random
import re
from pathlib import Path

from tests.hosts.host import CODE
from tests.hosts.images import Image

DATA = Path(__file__).parents[1] / "data" / "oar"
IMAGE = Image(installed=("oar-common", "time"))
PERL = ["/usr/bin/oarprint"]
OURS = [
    "env",
    f"PYTHONPATH={CODE}",
    "python3",
    "-c",
    "import sys; from ansible_collections.batchyard.hpc.plugins.module_utils.oar.cli import main; sys.exit(main())",
]

PLAYER = """#!/bin/sh
cd "$(dirname "$0")" && echo "$*" >> calls && cd "oarstat $*" || exit 99
set -- *
cat "$1/stdout"; cat "$1/stderr" >&2; rc=$(cat "$1/rc")
[ $# = 1 ] || rm -r "$1"
exit "$rc"
"""


def properties_file(resources, properties=40, cores_per_host=32, seed=0):
    """Yield lines as OAR 2 writes them: resources in no order, and the properties of each in no order."""
    dice = random.Random(seed)
    for core in dice.sample(range(resources), resources):
        host = core // cores_per_host + 1
        values = {
            "host": f"node-{host}",
            "network_address": f"node-{host}",
            "type": "default",
            "cpu": 2 * core // cores_per_host + 1,
            "core": core + 1,
            "cpuset": core % cores_per_host,
            "mem": 64 << host % 3,
            "gpu": "" if host % 2 else core // 2,
        }
        values.update({f"prop{number}": f"v{host * number % 97}" for number in range(len(values), properties)})
        pairs = [f" {name} = '{value}' " for name, value in values.items()]
        dice.shuffle(pairs)
        yield ",".join(pairs) + "\n"


def records(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text("utf-8").splitlines()]


def recorded(command, state="Running"):
    """What OAR 2.5.9 printed. Bytes that are not UTF-8 are surrogates."""
    (record,) = (each for each in records("recorded") if (each["command"], each["state"]) == (command, state))
    return record


def in_any_order(text, separator=None, item=None):
    """Lines, and the items of each list in them, without the order that the Perl tool leaves to chance."""
    if item:
        run = f"{item}(?:{re.escape(separator)}{item})+"
        text = re.sub(run, lambda match: separator.join(sorted(re.findall(item, match[0]))), text)
    return sorted(text.split("\n"))


class Oarstat:
    """An oarstat in a directory that plays records back: those of one command in turn, the last for ever."""

    def __init__(self, directory, answers):
        self.path = directory / "oarstat"
        self.path.write_text(PLAYER)
        self.path.chmod(0o755)
        (directory / "calls").write_text("")
        for number, answer in enumerate(answers):
            output = answer["stdout"].encode("utf-8", "surrogateescape")
            turn = directory / answer["command"] / f"{number:03d}"
            turn.mkdir(parents=True)
            (turn / "stdout").write_bytes(output)
            (turn / "stderr").write_text(answer.get("stderr", ""))
            (turn / "rc").write_text(str(answer.get("rc", 0)))

    @property
    def calls(self):
        return self.path.with_name("calls").read_text().splitlines()
