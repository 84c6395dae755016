"""The installed oarprint command, as a process."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts import oar

OARPRINT = str(Path(sys.executable).with_name("oarprint"))
TWO_HOSTS = " host = 'n10' , cpu = '10' \n host = 'n2' , cpu = '10' \n host = 'n2' , cpu = '9' \n"


def run(*argv, stdin="", env=None, **options):
    done = subprocess.run(
        argv, input=stdin.encode("utf-8", "surrogateescape"), env=env or {}, capture_output=True, check=False, **options
    )
    return done.returncode, done.stdout.decode("utf-8", "surrogateescape"), done.stderr.decode()


def oarprint(stdin, *argv, **options):
    return run(OARPRINT, "-f-", *argv, stdin=stdin, **options)


@pytest.mark.parametrize("case", oar.records("oarprint-cases"), ids=lambda case: case["name"])
def test_does_what_the_perl_tool_did_or_should_have(case, tmp_path):
    (tmp_path / "resources.txt").write_bytes(case["input"].encode())
    rc, stdout, stderr = run(OARPRINT, *case["argv"], stdin=case["input"], env=case["env"], cwd=tmp_path)
    expected, compare = case.get("right", case), case["compare"]
    if expected["rc"] == "nonzero":
        assert rc == 255
        assert "line 1:" in stderr
    else:
        assert rc == expected["rc"]
    if compare["mode"].startswith("lines"):
        lists = compare.get("separator"), compare.get("item")
        assert oar.in_any_order(stdout, *lists) == oar.in_any_order(expected["stdout"], *lists)
    else:
        assert stdout == expected["stdout"]
    assert compare.get("stderr_contains", "") in stderr
    assert stderr.startswith({"help": "Usage: oarprint", "error": "oarprint: "}.get(compare["mode"], ""))
    assert bool(stderr) == (compare["mode"] in ("help", "error"))


def test_lines_and_values_are_in_natural_order():
    assert oarprint(TWO_HOSTS, "host", "-P", "host,cpu") == (0, "n2 9,10\nn10 10\n", "")


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_bytes_of_mixed_encodings_pass_through(locale):
    mixed = oar.recorded("oarstat -j 3 -p")["stdout"]
    result = oarprint(mixed, "host", "-P", "note", "-F", "é\udce9 %", env={"LC_ALL": locale})
    assert result == (0, "é\udce9 a = b,plain\né\udce9 café,caf\udce9,salle été,日本\n", "")


def test_json_is_ordered_and_valid_whatever_the_bytes():
    _, stdout, _ = oarprint(TWO_HOSTS.replace("'9'", "'é\udce9'"), "host", "-P", "cpu", "--json")
    assert list(json.loads(stdout.encode()).items()) == [("n2", {"cpu": ["10", "é\ufffd"]}), ("n10", {"cpu": ["10"]})]
    assert oarprint(TWO_HOSTS, "-l", "--json") == (0, '["cpu", "host"]\n', "")
    assert oarprint("", "host", "--json") == (0, "{}\n", "")


@pytest.mark.parametrize("argv", [["host"], ["host", "--json"], ["-l"]])
def test_a_cut_line_is_named_and_nothing_is_printed(argv):
    rc, stdout, stderr = oarprint(TWO_HOSTS + " host = 'n3' , cpu = '1", *argv)
    assert (rc, stdout) == (255, "")
    assert stderr.startswith("oarprint: line 4: cut short")


def test_a_misspelt_property_gets_the_nearest():
    assert oarprint(TWO_HOSTS, "Host") == (255, "", "oarprint: line 1: Unknown property 'Host' (did you mean host?)\n")


def test_a_directory_is_not_an_empty_job(tmp_path):
    assert run(OARPRINT, "host", "-f", tmp_path) == (21, "", f"oarprint: {tmp_path}: Is a directory\n")


def test_a_closed_pipe_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        streams = {"input": TWO_HOSTS.encode(), "stdout": pipe, "stderr": subprocess.PIPE}
        done = subprocess.run([OARPRINT, "host", "-f-"], check=False, **streams)
    assert (done.returncode, done.stderr) == (-signal.SIGPIPE, b"")


def test_a_full_disk_is_an_error():
    result = run("/bin/sh", "-c", '"$0" host -f- > /dev/full', OARPRINT, stdin=TWO_HOSTS)
    assert result == (28, "", "oarprint: No space left on device\n")


def test_an_endless_line_is_refused_under_a_memory_cap():
    result = run("/bin/sh", "-c", 'ulimit -v 100000; "$0" host -f /dev/zero', OARPRINT, timeout=60)
    assert result == (255, "", "oarprint: line 1: longer than 1,000,000 characters\n")


def test_it_needs_only_the_standard_library():
    links = str(Path(__file__).parents[4] / ".dev")
    argv = [sys.executable, "-S", *oar.OURS[-2:], "host", "-f-"]
    assert run(*argv, stdin=TWO_HOSTS, env={"PYTHONPATH": links}) == (0, "n2\nn10\n", "")
