"""The stand-in answers as the real servers did in the recorded calls."""

import re
import shlex
from dataclasses import dataclass, field

import pytest

from tests.standins.pbs import commands, schema
from tests.standins.pbs.openpbs import OpenPbs
from tests.standins.pbs.torque import Torque

FLAVORS = {"torque": Torque, "openpbs": OpenPbs}
VARIES = re.compile(r"\s+(mtime|net_counter|server_state) = ")
NEVER_CHANGES = re.compile(
    r"\s+(total_jobs|state_count|mom_\w+_port|power_state|ntype|Port|pbs_version|resources_assigned.\w+|sharing) = "
)


@dataclass
class Recorded:
    user: str
    argv: list
    lines: dict = field(default_factory=lambda: {"<": [], ">": [], "!": [], "?": []})


def scenarios():
    for flavor in FLAVORS:
        for block in (schema.RECORDED / f"{flavor}-calls.txt").read_text().split("\n=== ")[1:]:
            name, *lines = block.splitlines()
            calls = []
            for mark, _blank, text in (line.partition(" ") for line in lines):
                if mark.endswith("$"):
                    calls.append(Recorded(mark[:-1] or "root", shlex.split(text)))
                else:
                    calls[-1].lines[mark].append(text)
            yield pytest.param(flavor, calls, id=f"{flavor}-{name}")


def resolve(name):
    short = name.lower().removesuffix(".lab.test")
    return f"{short}.lab.test" if re.fullmatch(r"head|(node|login)\d+", short) else None


def empty_server(flavor):
    server = FLAVORS[flavor]("head", resolve)
    server.hold_seconds = 3600
    server.start()
    return server


def replay(server, call):
    if call.argv[0] == "systemctl":
        server.start()
        return 0, "", ""
    if call.argv[0] == "cat":
        return 0, server.nodes_text(), ""
    return commands.run(server, call.argv, "".join(line + "\n" for line in call.lines["<"]), call.user)


def comparable(lines):
    """The stand-in lists an object's attributes in an order of its own."""
    blocks = []
    for line in lines:
        if line[0] in " \t" and blocks:
            blocks[-1][1].append(line)
        else:
            blocks += [(node[:40], re.findall(r"<(\w+)>([^<]*)</", node)) for node in line.split("<Node>")]
    return [(title, sorted(attributes)) for title, attributes in blocks]


def cause(error):
    """An error line without the details that the servers add in some cases and not in others."""
    error = re.sub(r" MSG=.*| - cannot locate .*| - attribute required .*|(?<=one or more of):.*", "", error)
    error = re.sub(
        r"(Illegal attribute or resource value|internal error|System error|Unknown resource).*", r"\1", error
    )
    return re.sub(r"Erroneous to have flag.*", "Illegal attribute or resource value", error).strip()


@pytest.mark.parametrize(("flavor", "calls"), list(scenarios()))
def test_recorded_calls(flavor, calls):
    server = empty_server(flavor)
    for call in calls:
        rc, output, errors = replay(server, call)
        lines = [line for line in output.splitlines() if line and not VARIES.match(line)]
        if call.argv[-1].startswith("list"):
            lines = [line for line in lines if not NEVER_CHANGES.match(line)]
        got = rc, comparable(lines), cause(errors.partition("\n")[0])
        recorded = int("".join(call.lines["?"]) or 0), comparable(call.lines[">"]), cause("".join(call.lines["!"]))
        assert got == recorded, f"{call.argv}: {errors}"


def test_what_is_not_modelled_fails_loudly():
    rc, _output, errors = commands.run(empty_server("torque"), ["qmgr", "-c", "print server"])
    assert rc == commands.NOT_MODELLED
    assert "does not model" in errors
