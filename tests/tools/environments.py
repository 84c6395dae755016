"""Other Pythons, other ansible-cores and other tools, each in an environment of its own.

Usage: python -m tests.tools.environments CORE DIRECTORY, for that ansible-core with the working tree's collection.
"""

import fcntl
import glob
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.hosts.lab import REPOSITORY

TOOLS = REPOSITORY / ".tools"
UV = TOOLS / "uv/bin/uv"
#: The Python that each ansible-core runs on here. "latest" is whatever was released last.
CONTROLLER_PYTHON = {"2.15": "3.9", "2.16": "3.11", "2.19": "3.11", "2.22": "3.15", "latest": "3.15"}
#: Nothing is compiled at installation, so let Python keep what it compiles.
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


class Unavailable(Exception):
    """This machine neither has the program nor a way to get it."""


class Python(NamedTuple):
    executable: Path
    prefix: Path


def run(*argv, cwd=None, env=None, stdin=""):
    """Run a command that must succeed, and return all that it printed."""
    env = {**os.environ, **KEEP_BYTECODE, **(env or {})}
    streams = {"input": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(argv, cwd=cwd, env=env, text=True, check=False, **streams)
    assert done.returncode == 0, f"{' '.join(map(str, argv))} gave {done.returncode}:\n{done.stdout[-12000:]}"
    return done.stdout


def from_conda_forge(package, program):
    """The path of a package's program, which is installed under .tools the first time."""
    prefix = TOOLS / package.replace("=", "-")
    with open(f"{prefix}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "ready").exists():
            if not shutil.which("micromamba"):
                raise Unavailable(f"{package} was not found: install it, or put micromamba on PATH to have it fetched")
            shutil.rmtree(prefix, ignore_errors=True)
            run("micromamba", "create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", package)
            (prefix / "ready").touch()
    return prefix / "bin" / program


def _interpreters(version):
    argv = [UV, "python", "find", "--system", "--no-project", version]
    yield from subprocess.run(argv, capture_output=True, text=True, check=False).stdout.splitlines()
    pyenv = os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv"
    yield from sorted(glob.glob(f"{pyenv}/versions/{version}.*/bin/python{version}"))
    yield from_conda_forge(f"python={version}", "python")


def find_python(version, for_host=False):
    """Ask uv, pyenv and micromamba in turn. One ``for_host`` has a directory of its own, for a host to mount."""
    question = "import os, sys; print(os.path.realpath(sys.executable)); print(os.path.realpath(sys.base_prefix))"
    found = (Python(*map(Path, run(each, "-c", question).splitlines())) for each in _interpreters(version))
    return next(each for each in found if not (for_host and str(each.prefix) in ("/usr", "/usr/local")))


def create(directory, python, *requirements):
    """Make a virtual environment with the arguments of ``uv pip install``. Return the directory of its commands."""
    run(UV, "venv", "--no-project", "--allow-existing", "--python", python, directory)
    run(UV, "pip", "install", "--no-compile-bytecode", "--python", directory / "bin/python", *requirements)
    return directory / "bin"


def create_core(directory, core, *requirements):
    wanted = "ansible-core" if core == "latest" else f"ansible-core~={core}.0"
    return create(directory, find_python(CONTROLLER_PYTHON[core]).executable, wanted, *requirements)


if __name__ == "__main__":
    core, directory = sys.argv[1:]
    if core not in CONTROLLER_PYTHON:
        sys.exit(f"CORE must be one of {', '.join(CONTROLLER_PYTHON)}")
    create_core(Path(directory).resolve(), core, "--compile-bytecode", "--editable", REPOSITORY)
