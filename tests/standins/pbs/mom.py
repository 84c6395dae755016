"""The stand-in's pbs_mom. It asks its server for jobs, and runs hooks, the prologue and the script."""

import fnmatch
import getopt
import os
import queue
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from . import client, hooks, process, schema


def complaints(flavor, text):
    """What a MoM logs of a config. A name that no recorded line has is unknown."""
    known = schema.verdicts(flavor, "mom_config")
    names = {line.split()[0] for line, verdict in known.items() if not verdict}
    lines = [line for line in text.splitlines() if line.startswith("$")]
    unknown = known["$nosuch 1"]
    said = [
        known.get(line, "" if line.split()[0] in names else unknown.replace("nosuch", line.split()[0][1:]))
        for line in lines
    ]
    return [words for words in said if words]


class Mom:
    def __init__(self, flavor, home):
        self.flavor, self.home, self.usecp, self.reports = flavor, home, [], queue.SimpleQueue()
        self.host, self.server = socket.gethostname(), client.server_name(flavor)

    def read_config(self, *_):
        """OpenPBS's ends at a faulty line, and keeps a $usecp that is gone."""
        path = self.home / "mom_priv/config"
        text = path.read_text() if path.exists() else ""
        said = complaints(self.flavor, text)
        process.log(self.home, "mom", "Svr;parse_config;file config", *(f"Svr;pbs_mom;{words}" for words in said))
        if said and self.flavor == "openpbs":
            sys.exit("pbs_mom: config file(s) parsing failed")
        usecp = [line.split()[1:3] for line in text.splitlines() if line.startswith("$usecp")]
        self.usecp = usecp if self.flavor == "torque" else self.usecp + usecp

    def serve(self):
        while True:
            reports = [self.reports.get() for _ in range(self.reports.qsize())]
            try:
                jobs, known = client.send(self.server, ["@mom"], reports)
            except (OSError, EOFError):
                jobs = []
                for report in reports:
                    self.reports.put(report)
            for job in jobs:
                (self.home / f"mom_priv/jobs/{job['id']}.JB").touch()
                threading.Thread(target=self._see_through, args=(job, known), daemon=True).start()
            time.sleep(0.25)

    def _see_through(self, job, known):
        report = self._run(job, known)
        (self.home / f"mom_priv/jobs/{job['id']}.JB").unlink()
        self.reports.put({"id": job["id"], **report})

    def _run(self, job, known):
        """A status of None sends the job back."""
        stopped = hooks.run(known, "execjob_begin", SimpleNamespace())
        if stopped:
            closes = stopped[1] is None and "offline_vnodes" in known[stopped[0]]["fail_action"]
            return {"status": None, **({"closed_by": stopped[0]} if closes else {})}
        prologue = self.home / "mom_priv/prologue"
        status = subprocess.call([prologue, job["id"], job["user"], job["user"]]) if prologue.exists() else 0
        if status:
            return {"status": -2 if status == 1 else None}
        with tempfile.NamedTemporaryFile("w") as nodes:
            print(*job["hosts"], sep="\n", file=nodes, flush=True)
            os.chmod(nodes.name, 0o644)
            env = {"PBS_JOBID": job["id"], "PBS_NODEFILE": nodes.name, "PATH": "/bin:/usr/bin"}
            argv = ["/bin/sh", "-c", job["script"]]
            done = subprocess.run(argv, user=job["user"], env=env, capture_output=True, text=True, check=False)
        return {"status": done.returncode, "output": done.stdout, "path": self._copied_to(job["output"] or "")}

    def _copied_to(self, path):
        """There are no ssh keys, so only $usecp brings a job's output back."""
        for source, local in self.usecp:
            hosts, _, directory = source.partition(":")
            if fnmatch.fnmatch(self.server, hosts) and path.startswith(directory):
                return local + path[len(directory) :]
        return "/dev/null"


def main(flavor, *arguments):
    options = dict(getopt.getopt(arguments, "Fpd:M:R:", ["version", "about"])[0])
    if {"--version", "--about"} & options.keys():
        print(client.VERSIONS[flavor] if "--version" in options else f"serverhome:  {process.HOMES[flavor]}\n", end="")
        return
    mom = Mom(flavor, Path(options.get("-d", process.HOMES[flavor])))
    mom.read_config()
    if "-M" in options:
        print(f"server port = {options['-M']}, errno = 25", file=sys.stderr)
        sys.exit(3)
    signal.signal(signal.SIGHUP, mom.read_config)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    lock = mom.home / "mom_priv/mom.lock"
    lock.write_text(str(os.getpid())) if "-F" in options else process.detach(lock)
    mom.serve()
