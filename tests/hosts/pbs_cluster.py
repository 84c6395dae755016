"""A PBS cluster for tests: a server, two MoMs and a submit host, with PBS installed and not set up.

They are stand-ins, unless $BATCHYARD_PBS_LAB is the directory of a lab whose hosts have a real PBS.
"""

import contextlib
import copy
import os
import re
import uuid

from tests.hosts.controller import playbook
from tests.hosts.host import CODE, wait_for
from tests.hosts.lab import Lab

REAL = os.environ.get("BATCHYARD_PBS_LAB")
#: A second such lab, for the test that rebuilds the first.
CLEAN = os.environ.get("BATCHYARD_PBS_CLEAN_LAB")
GROUPS = {"pbsserver": ["pbs1"], "pbsmom": ["n1", "n2"], "pbsclient": ["login1"]}
ACCEPT = "import pbs\npbs.event().accept()\n"
OPEN = {"queue_type": "execution", "enabled": True, "started": True}
COMMON = {
    "pbs_trial_user": "alice",
    "pbsmom_server": "pbs1",
    "pbsclient_server": "pbs1",
    "pbsmom_config": {"usecp": ["*:/home /home"], "prologalarm": 45},
    "pbsmom_prologue": '#!/bin/sh\necho "$1" >> /var/tmp/prologues\n',
    "pbsserver_attributes": {"scheduling": True, "default_queue": "batch"},
    "pbsserver_queues": {"batch": {"attributes": OPEN}},
    "pbsserver_purge_queues": True,
}
OWN = {
    "torque": {
        "pbsserver_server_name": "pbs1",
        "pbsserver_scheduler_service": "pbs_sched",
        "pbsserver_attributes": {"submit_hosts": ["login1"], "keep_completed": 3600},
        "pbsserver_nodes": {"n1": {"attributes": {"np": 4}}},
    },
    "openpbs": {
        "pbsserver_attributes": {"flatuid": True, "job_history_enable": True},
        "pbsserver_resources": {"ngpus": {"type": "long", "flag": "nh"}},
        "pbsserver_nodes": {"n1": {"attributes": {"resources_available": {"ncpus": 4, "ngpus": 2}}}},
        "pbsserver_sched": {"preempt_order": "R", "do_not_span_psets": True},
        "pbsserver_sched_config": {"fair_share": "no", "job_sort_key": ["walltime LOW"]},
        "pbsserver_hooks": {
            "rules": {"events": ["queuejob"], "content": ACCEPT},
            "begin": {"events": ["execjob_begin"], "order": 2, "content": ACCEPT, "config": {"a": 1}},
        },
    },
}


def merged(base, change):
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return copy.deepcopy(change)
    return {**copy.deepcopy(base), **{key: merged(base.get(key), value) for key, value in change.items()}}


def flavors():
    if not REAL:
        return list(OWN)
    return ["torque" if Lab(REAL).hosts["pbs1"].run("test -e /etc/pbs.conf", check=False).returncode else "openpbs"]


@contextlib.contextmanager
def installed(flavor, real=REAL):
    with contextlib.nullcontext(Lab(real)) if real else Lab.create() as lab:
        for name in [] if real else [name for names in GROUPS.values() for name in names]:
            lab.boot(name).sh(f"sh {CODE}/tests/standins/pbs/install.sh {flavor}")
        if flavor == "openpbs" and not real:
            lab.hosts["n2"].sh("sed -i s/^PBS_SERVER=.*/PBS_SERVER=pbs1/ /etc/pbs.conf")  # As from a shared image.
        yield PbsCluster(lab, flavor)


class PbsCluster:
    def __init__(self, lab, flavor):
        self.lab, self.hosts, self.flavor, self.torque = lab, lab.hosts, flavor, flavor == "torque"
        self.home = "/var/spool/torque" if self.torque else "/var/spool/pbs"
        self.variables = merged(COMMON, OWN[flavor])

    def sh(self, name, command, **options):
        return self.hosts[name].sh(f"PATH=$PATH:/opt/pbs/bin; {command}", **options)

    def play(self, change=None, *options, play="batchyard.hpc.pbs", **settings):
        """The run, with the ``summary`` that follows its recap."""
        inventory = self.lab.inventory(GROUPS)
        inventory["all"]["vars"] = merged(self.variables, change or {})
        run = playbook(play, [inventory], *options, **settings)
        run.summary = run.output.partition("PLAY RECAP")[2]
        return run

    def submit(self, script, *nodes, options=""):
        """As a user on the submit host."""
        place = "nodes=" + "+".join(nodes) if self.torque else "select=" + "+".join(f"host={node}" for node in nodes)
        return self.sh("login1", f"qsub -r n -j oe -l {place} {options}", stdin=script, user="alice")

    def job(self, job_id):
        text = self.sh("pbs1", f"qstat {'-f -1' if self.torque else '-xfw'} {job_id}")
        return {name.lower(): value for name, value in re.findall(r"(?m)^    (\S+) = (.*)$", text)}

    def run_job(self, *nodes):
        """The hosts that a user's job was given, from its output."""
        path = f"/home/alice/{uuid.uuid4().hex}"
        self.submit("cut -d. -f1 $PBS_NODEFILE", *nodes, options=f"-o {path}")
        return wait_for(lambda: self.hosts["pbs1"].run(["cat", path], check=False).stdout, "a job's output").split()

    def node(self, name):
        """Its state, and its note."""
        text = self.sh("pbs1", "pbsnodes -x" if self.torque else "pbsnodes -av")
        block = next(each for each in re.split(r"<Node>|\n\n", text) if re.match(rf"(<name>)?{name}\b", each))
        found = dict(re.findall(r"[< ](state|note|comment)(?:>| = )([^<\n]*)", block))
        return found["state"], found.get("note", found.get("comment", ""))

    def printed(self):
        """What a rebuilt server must have too. The stand-in has no ``print``."""
        if not REAL:
            return self.settings()[0]
        kinds = ["print server", *([] if self.torque else ["list sched default", "print hook @default"])]
        text = self.sh("pbs1", "; ".join(f"qmgr -c '{each}'" for each in kinds))
        return sorted(line for line in text.splitlines() if not re.search("next_job_number|state =", line))

    def settings(self):
        """All that the roles manage, as PBS and the files show it."""
        lists = "qstat -Bf -1; qstat -Qf -1" if self.torque else "qstat -Bf -w; qstat -Qf -w"
        for kind in () if self.torque else ("resource", "sched default", "hook"):
            lists += f"; qmgr -c 'list {kind}'"
        varies = r"total_jobs|state_count|resources_assigned|net_counter|next_job_number|mtime|license|\bstate =|_state"
        shown = sorted(line for line in self.sh("pbs1", lists).splitlines() if not re.search(varies, line))
        names = "server_name torque.cfg submit_filter pbs_environment mom_priv/{config,prologue,epilogue}"
        script = f"cd {self.home}; sha1sum /etc/pbs.conf {names} sched_priv/sched_config server_priv/hooks/*.{{PY,CF}}"
        return shown, {name: host.run(script, check=False).stdout for name, host in self.hosts.items()}
