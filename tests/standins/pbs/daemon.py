"""The stand-in's pbs_server. Options: [-F] [-d HOME] [-f] [-t create]."""

import contextlib
import functools
import getopt
import marshal
import os
import pickle
import pwd
import shutil
import socket
import struct
import sys
from pathlib import Path

from . import commands
from .client import SOCKET, VERSIONS
from .openpbs import OpenPbs
from .torque import Torque

HOMES = {"torque": "/var/spool/torque", "openpbs": "/var/spool/pbs"}
FIRST_START = "create queue workq queue_type=e,enabled=true,started=true\nset server default_queue = workq\n"


@functools.cache
def _known_hosts():
    lines = [line.split()[1:] for line in Path("/etc/hosts").read_text().splitlines()]
    return {name: names[0] for names in lines for name in names}


def resolve(name):
    return _known_hosts().get(name.lower())


def load(flavor, private, create):
    """Torque makes its database only when told to, and then deletes all else. OpenPBS makes it at the first start."""
    database = private / "serverdb"
    if create and flavor == "torque":
        shutil.rmtree(private / "queues", ignore_errors=True)
        (private / "queues").mkdir()
        (private / "nodes").unlink(missing_ok=True)
        return Torque(socket.gethostname(), resolve)
    if database.exists() and database.stat().st_size:
        return pickle.loads(database.read_bytes())
    if flavor == "torque":
        sys.exit("pbs_server: unable to read server database")
    server = OpenPbs(socket.gethostname(), resolve)
    commands.run(server, ["qmgr"], FIRST_START)
    return server


def save(server, private):
    (private / "serverdb.new").write_bytes(pickle.dumps(server))
    (private / "serverdb.new").rename(private / "serverdb")
    if server.flavor == "torque" and (server.nodes_file or (private / "nodes").exists()):
        (private / "nodes").write_text(server.nodes_text())


def listen():
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(SOCKET) == 0:
            print("pbs_server port already bound: Address already in use", file=sys.stderr)
            sys.exit(3)
    Path(SOCKET).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(SOCKET)
    os.chmod(SOCKET, 0o666)
    listener.listen()
    return listener


def answer(connection, server, private):
    """Serve one command, and say whether to go on."""
    argv, stdin = marshal.loads(b"".join(iter(lambda: connection.recv(1 << 20), b"")))
    _pid, uid, _gid = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    stop = argv[0] == "qterm"
    reply = (0, "", "") if stop else commands.run(server, argv, stdin, pwd.getpwuid(uid).pw_name)
    if argv[0] != "qstat" and argv[1:] not in (["-x"], ["-av"]):
        save(server, private)
    connection.sendall(marshal.dumps(reply))
    return not stop


def main(flavor, *arguments):
    options = dict(getopt.getopt(arguments, "DFfd:t:", ["version"])[0])
    if "--version" in options:
        print(VERSIONS[flavor], end="", file=sys.stderr if flavor == "torque" else sys.stdout)
        return
    home = Path(options.get("-d", HOMES[flavor]))
    environment, private = home / "pbs_environment", home / "server_priv"
    if not environment.exists() or environment.stat().st_mode & 0o002:
        sys.exit("pbs_server: pbs_environment is missing, or anyone may write to it")
    create = options.get("-t") == "create"
    if create and "-f" not in options and (private / "serverdb").exists() and not sys.stdin.read().startswith("y"):
        return
    listener = listen()
    server = load(flavor, private, create)
    server.start()
    save(server, private)
    if not {"-F", "-D"} & options.keys():
        _detach()
    running = True
    while running:
        with listener.accept()[0] as connection, contextlib.suppress(EOFError, ConnectionError):
            running = answer(connection, server, private)


def _detach():
    if os.fork():
        os._exit(0)
    os.setsid()
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
