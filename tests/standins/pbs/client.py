#!/usr/bin/python3 -IS
"""Installed under each command's name: it hands its arguments to the daemon. It imports little, to start quickly."""

import _socket
import marshal
import os
import sys

SOCKET = "/run/pbs-standin.socket"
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


def ask(argv):
    reads = argv[0] == "qmgr" and "-c" not in argv
    request = marshal.dumps((argv, sys.stdin.buffer.read().decode(errors="replace") if reads else ""))
    connection = _socket.socket(_socket.AF_UNIX)
    connection.connect(SOCKET)
    connection.sendall(request)
    connection.shutdown(_socket.SHUT_WR)
    return marshal.loads(b"".join(iter(lambda: connection.recv(1 << 20), b"")))


def main():
    flavor = "openpbs" if os.path.exists("/etc/pbs.conf") else "torque"
    argv = [os.path.basename(sys.argv[0]), *sys.argv[1:]]
    try:
        if argv[1:] in (["--version"], ["--about"]):
            raise ConnectionRefusedError
        rc, output, errors = ask(argv)
    except (OSError, EOFError):
        rc, output, errors = without_server(flavor, argv, _socket.gethostname())
    sys.stdout.buffer.write(output.encode())
    sys.stderr.buffer.write(errors.encode())
    return rc


if __name__ == "__main__":
    sys.exit(main())
