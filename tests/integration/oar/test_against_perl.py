"""Our oarprint and Debian's, side by side on one host."""

import random

import pytest

from tests.hosts import oar

pytestmark = pytest.mark.hosts

NAMES = ["host", "cpu", "core", "cpuset", "mem", "type", "prop9"]


@pytest.fixture(scope="module")
def host(lab):
    return lab.boot("frontend", oar.IMAGE)


def both(host, argv, text):
    return [host.run([*command, *argv], stdin=text, check=False) for command in (oar.OURS, oar.PERL)]


@pytest.mark.parametrize("seed", range(25))
def test_generated_files_and_formats(host, seed):
    dice = random.Random(seed)
    text = "".join(oar.properties_file(dice.randint(1, 80), 12, dice.choice([1, 4, 32]), seed))
    shown = dice.sample(NAMES, dice.randint(1, 4))
    token, comma = dice.choice(["%", "@", "##"]), dice.choice([",", "+", "::"])
    template = dice.choice(["", "-H ", "é "]) + dice.choice([" ", "\t", " = "]).join([token] * len(shown))
    options = [
        [dice.choice([*NAMES, "gpu"])],
        [dice.choice(["-f", "--file", "--fi"]), "-"],
        [dice.choice(["-P", "--properties", "--p"]), ",".join(shown)],
        [dice.choice(["-F", "--format", "--fo"]), template + dice.choice(["", ";"])],
        [dice.choice(["-T", "--token="]) + token],
        [dice.choice(["-C", "--comma="]) + comma],
    ]
    dice.shuffle(options)
    ours, perl = both(host, [word for option in options for word in option], text)
    assert (ours.returncode, perl.returncode) == (0, 0)
    assert perl.stdout
    assert oar.in_any_order(ours.stdout, comma, r"[\w-]+") == oar.in_any_order(perl.stdout, comma, r"[\w-]+")


@pytest.mark.parametrize(
    "argv",
    [
        ["--FILE", "-", "host"],
        ["--F", "-", "host"],
        ["-f-", "host", "--P", "cpu"],
        ["-f-", "host", "--format="],
        ["-f-", "host", "-F=%"],
        ["-f-", "host", "-T", r"\|", "-F", "<|>"],
        ["-f-", "host", "--list=1"],
        ["-f-", "host", "--comma"],
        ["-f-", "host", "-p", "cpu"],
        ["-f-", "host", "--nosuch"],
        ["-f-", "-"],
        ["-f-", "--", "-l"],
        ["-f", "", "host"],
        ["-f", "/nosuch"],
        ["-hz"],
        ["--he", "-z"],
    ],
    ids=" ".join,
)
def test_corners_of_the_command_line(host, argv):
    ours, perl = both(host, argv, " host = 'n1' , cpu = '1' \n")
    assert (ours.returncode, ours.stdout) == (perl.returncode, perl.stdout)
