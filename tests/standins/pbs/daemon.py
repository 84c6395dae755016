"""The stand-in's pbs_server. Options: [-F] [-d HOME] [-f] [-t create]."""

import contextlib
import functools
import getopt
import marshal
import os
import pickle
import pwd
import select
import shutil
import socket
import sys
from pathlib import Path

from . import commands, jobs, process
from .client import PORT, SOCKET, VERSIONS
from .openpbs import OpenPbs
from .torque import Torque

FIRST_START = "create queue workq queue_type=e,enabled=true,started=true\nset server default_queue = workq\n"


@functools.lru_cache(maxsize=1)
def _known_hosts(_size):
    lines = [line.split()[1:] for line in Path("/etc/hosts").read_text().splitlines()]
    return {name: names[0] for names in lines for name in names}


def resolve(name):
    return _known_hosts(os.path.getsize("/etc/hosts")).get(name.lower())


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
    texts = {f"{name}.{key}": hook[key] for name, hook in server.objects["hook"].items() for key in ("PY", "CF")}
    for name in {*texts, *(path.name for path in private.glob("hooks/*"))}:
        path = private / "hooks" / name
        path.write_bytes(texts[name].encode()) if texts.get(name) else path.unlink(missing_ok=True)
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
    return [listener, socket.create_server(("", PORT))]


def answer(connection, server, private):
    """Serve one command or one MoM, and say whether to go on."""
    argv, stdin, uid, host = marshal.loads(b"".join(iter(lambda: connection.recv(1 << 20), b"")))
    sched = private.parent / "sched_priv"
    server.has_scheduler = process.is_running(sched / "sched.lock")
    jobs.miss_the_silent(server)
    if argv[0] == "@mom":
        if server.has_scheduler and server.settings.get("scheduling") == "True":
            jobs.schedule(server, (sched / "read").read_text())
        reply = jobs.hear(server, host, stdin)
        changes = stdin or reply[0]
    else:
        reply = (
            (0, "", "") if argv[0] == "qterm" else commands.run(server, argv, stdin, pwd.getpwuid(uid).pw_name, host)
        )
        changes = argv[0] not in ("qstat", "qselect") and argv[1:] not in (["-x"], ["-av"])
    if server.log:
        process.log(private.parent, "server", *server.log)
        server.log.clear()
    if changes:
        save(server, private)
    connection.sendall(marshal.dumps(reply))
    return argv[0] != "qterm"


def main(flavor, *arguments):
    options = dict(getopt.getopt(arguments, "DFfd:t:", ["version"])[0])
    if "--version" in options:
        print(VERSIONS[flavor], end="", file=sys.stderr if flavor == "torque" else sys.stdout)
        return
    home = Path(options.get("-d", process.HOMES[flavor]))
    environment, private = home / "pbs_environment", home / "server_priv"
    if not environment.exists() or environment.stat().st_mode & 0o002:
        sys.exit("pbs_server: pbs_environment is missing, or anyone may write to it")
    create = options.get("-t") == "create"
    if create and "-f" not in options and (private / "serverdb").exists() and not sys.stdin.read().startswith("y"):
        return
    listeners = listen()
    server = load(flavor, private, create)
    server.start()
    save(server, private)
    process.log(home, "server", "Svr;Log;Log opened")
    lock = private / "server.lock"
    lock.write_text(str(os.getpid())) if {"-F", "-D"} & options.keys() else process.detach(lock)
    running = True
    while running:
        ready = select.select(listeners, [], [])[0][0]
        with ready.accept()[0] as connection, contextlib.suppress(EOFError, ConnectionError):
            running = answer(connection, server, private)
