"""Running ansible-playbook as a user would, and reading its outcome."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

COUNTING_WRAPPER = '#!/bin/sh\necho >> "{log}"\nexec {program} "$@"\n'
KILL = object()


@dataclass
class Run:
    rc: int
    output: str
    #: Calls of ssh, sftp and scp.
    ssh_calls: int

    @property
    def recap(self):
        """``{host: {"ok": 3, "changed": 0, ...}}``."""
        rows = re.findall(r"^(\S+) +: (ok=.*)$", self.output, re.MULTILINE)
        return {host: {key: int(count) for key, count in re.findall(r"(\w+)=(\d+)", row)} for host, row in rows}

    @property
    def changed(self):
        assert self.recap, self.output
        return sum(counts["changed"] for counts in self.recap.values())


def playbook(play, inventories, *options, variables=None, fails=False, env=None, cwd=None, bin_dir=None, progress=None):
    """Run a playbook, which must succeed unless ``fails`` is true (None allows either).

    ``play`` is a name, a path or a list of plays. Each of ``inventories`` is a path or a mapping.
    ``bin_dir`` holds another ansible-core's commands. ``progress`` is called with each line of output, and may
    return KILL.
    """
    with tempfile.TemporaryDirectory(prefix="batchyard-play-") as name:
        scratch = Path(name)

        def as_file(data, filename):
            if isinstance(data, (str, Path)):
                return str(data)
            (scratch / filename).write_text(json.dumps(data))
            return str(scratch / filename)

        argv = [str(Path(bin_dir or Path(sys.executable).parent) / "ansible-playbook"), as_file(play, "play.yml")]
        for number, inventory in enumerate(inventories):
            argv += ["-i", as_file(inventory, f"inventory{number}.yml")]
        if variables:
            argv += ["-e", "@" + as_file(variables, "variables.json")]
        settings = {"ANSIBLE_NOCOLOR": "1", "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml", **_counting(scratch)}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        env = {**os.environ, **settings, **(env or {})}
        lines = []
        with subprocess.Popen([*argv, *options], env=env, cwd=cwd or scratch, text=True, **streams) as process:
            for line in process.stdout:
                lines.append(line)
                if progress and progress(line) is KILL:
                    _kill(process.pid)
        run = Run(process.returncode, "".join(lines), len((scratch / "calls").read_text()))
    assert fails is None or (run.rc != 0) == fails, run.output
    return run


def _kill(pid):
    """End a process and all that it has started."""
    with contextlib.suppress(OSError):
        os.kill(pid, signal.SIGSTOP)
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        os.kill(pid, signal.SIGKILL)
        for child in children.split():
            _kill(int(child))


def _counting(scratch):
    (scratch / "calls").touch()
    settings = {}
    for program in ("ssh", "sftp", "scp"):
        wrapper = scratch / program
        wrapper.write_text(COUNTING_WRAPPER.format(log=scratch / "calls", program=shutil.which(program)))
        wrapper.chmod(0o755)
        settings[f"ANSIBLE_{program.upper()}_EXECUTABLE"] = str(wrapper)
    return settings
