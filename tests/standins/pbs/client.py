#!/usr/bin/python3 -IS
"""Installed under each command's name: it hands its arguments to the daemon. It imports little, to start quickly."""

import _socket
import marshal
import os
import sys

SOCKET = "/run/pbs-standin.socket"
PORT = 15001
VERSIONS = {"torque": "Version: 6.1.3.h5\nCommit: \n", "openpbs": "pbs_version = 23.06.06\n"}


def without_server(flavor, argv, host):
    """What a command says when no server answers, and to --version and --about."""
    command = argv[0]
    if argv[1:] == ["--version"]:
        if (flavor, command) == ("torque", "qmgr"):
            return 1, "", "qmgr: invalid option -- '-'\nUsage: qmgr [-a] [-c command] [-e] [-n] [-z] [server...]\n"
        return 0, VERSIONS[flavor], ""
    if flavor == "torque" and argv[1:] == ["--about"]:
        with open("/var/spool/torque/server_name") as handle:
            return 0, "", f"HomeDir:   /var/spool/torque  InstallDir: /usr  Server: {handle.read().strip()}\n"
    if flavor == "torque":
        rc = {"qmgr": 3, "qstat": 145}.get(command, 1)
        cause = f"\nUnable to communicate with {host}\nCannot connect to specified server host '{host}'.\n"
        return rc, "", f"{cause}{command}: cannot connect to server {host} (errno=111) Connection refused\n"
    rc = {"qmgr": 3, "qstat": 255}.get(command, 1)
    return rc, "", f"Connection refused\n{command}: cannot connect to server {host} (errno=15010)\n"


def server_name(flavor):
    with open("/var/spool/torque/server_name" if flavor == "torque" else "/etc/pbs.conf") as handle:
        return handle.read().split("PBS_SERVER=")[-1].split()[0]


def send(server, argv, stdin):
    """A host that has had a server asks that one."""
    is_here = os.path.exists(SOCKET)
    connection = _socket.socket(_socket.AF_UNIX if is_here else _socket.AF_INET)
    try:
        connection.connect(SOCKET if is_here else (server, PORT))
        connection.sendall(marshal.dumps((argv, stdin, os.getuid(), _socket.gethostname())))
        connection.shutdown(_socket.SHUT_WR)
        return marshal.loads(b"".join(iter(lambda: connection.recv(1 << 20), b"")))
    finally:
        connection.close()


def filtered(script):
    """Torque's qsub hands the script to the filter that its own host names. None if that rejects it."""
    import subprocess

    try:
        with open("/var/spool/torque/torque.cfg") as handle:
            named = [line.split()[1] for line in handle if line.startswith("SUBMITFILTER")]
    except OSError:
        named = []
    done = subprocess.run(named[:1] or ["cat"], input=script, capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def ask(flavor, argv):
    reads = argv[0] == "qsub" or (argv[0] == "qmgr" and ("-c" not in argv or argv[-1].endswith(" -")))
    stdin = sys.stdin.buffer.read().decode(errors="replace") if reads else ""
    stdin = filtered(stdin) if (flavor, argv[0]) == ("torque", "qsub") else stdin
    if stdin is None:
        return 1, "", "qsub: Your job has been administratively rejected by the queueing system.\n"
    return send(server_name(flavor), argv, stdin)


def main():
    flavor = "openpbs" if os.path.exists("/etc/pbs.conf") else "torque"
    argv = [os.path.basename(sys.argv[0]), *sys.argv[1:]]
    try:
        if argv[1:] in (["--version"], ["--about"]):
            raise ConnectionRefusedError
        rc, output, errors = ask(flavor, argv)
    except (OSError, EOFError):
        rc, output, errors = without_server(flavor, argv, _socket.gethostname())
    sys.stdout.buffer.write(output.encode())
    sys.stderr.buffer.write(errors.encode())
    return rc


if __name__ == "__main__":
    sys.exit(main())
