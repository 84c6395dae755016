"""A PBS server for tests: a stand-in in a throwaway host, or a real one that an inventory names.

It is set up and read with PBS's own commands, never with the collection.
"""

import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import ansible

from tests.hosts.host import CODE, PATH, Host, wait_for
from tests.hosts.lab import REPOSITORY, Lab
from tests.standins.pbs import schema

FLAVORS = ("torque", "openpbs")
#: Where a real server gets its copy of the code.
UPLOAD = "/var/tmp/batchyard-pbs-tests"
NOT_CONFIGURATION = re.compile(
    r"server_state|server_host|total_jobs|state_count|net_counter|pbs_version|license|mtime|hasnodes|jobs$|status$"
    r"|resources_assigned|last_state_change_time|last_used_time|pcpus"
)


def named_servers():
    """The hosts of the group pbsserver in $BATCHYARD_INVENTORY, with their variables."""
    inventory = os.environ.get("BATCHYARD_INVENTORY")
    if not inventory:
        return {}
    argv = [Path(sys.executable).parent / "ansible-inventory", "--inventory", inventory, "--list"]
    listing = json.loads(subprocess.run(argv, input="", capture_output=True, text=True, check=True).stdout)
    servers = {
        name: listing["_meta"]["hostvars"].get(name, {}) for name in listing.get("pbsserver", {}).get("hosts", [])
    }
    if not servers:
        raise RuntimeError(f"{inventory} has no host in the group pbsserver")
    for name, variables in servers.items():
        if variables.get("pbs_tests_may_wipe") is not True or variables.get("pbs_tests_flavor") not in FLAVORS:
            raise RuntimeError(
                f"THESE TESTS DELETE EVERY JOB, QUEUE, NODE AND SETTING OF {name}. If it is a spare server, give it "
                "the variables pbs_tests_may_wipe: true and pbs_tests_flavor: torque or openpbs."
            )
    return servers


def _node_addresses(count):
    """Lines of /etc/hosts for n1, n2... The addresses are loopback ones, so a server calls no other machine."""
    return [(f"127.1.{n // 250}.{n % 250 + 1}", f"n{n}.lab.test n{n}") for n in range(1, count + 1)]


def _agent(code):
    # The lock makes test processes take turns on one server.
    settings = ["env", f"PYTHONPATH={code}", f"PATH={PATH}", "LANG=C.UTF-8"]
    return ["flock", "-o", "/run/batchyard-pbs-tests.lock", *settings, "python3", "-m", "tests.hosts.pbs_agent"]


@contextlib.contextmanager
def stand_in(flavor, node_names=1000):
    with Lab.create() as lab:
        host = lab.boot("pbs1")
        host.sh(f"sh {CODE}/tests/standins/pbs/install.sh {flavor}")
        for address, names in _node_addresses(node_names):
            lab.add_names(address, [names])
        with PbsServer("pbs1", flavor, host.argv(_agent(CODE)), lab.inventory({"pbsserver": ["pbs1"]})) as server:
            if flavor == "torque":
                server.create_database()
            server.restart()
            yield server


@contextlib.contextmanager
def real(name, variables):
    options = {"-l": "ansible_user", "-p": "ansible_port", "-i": "ansible_ssh_private_key_file"}
    ssh = ["ssh", *shlex.split(variables.get("ansible_ssh_common_args", ""))]
    ssh += [word for option, key in options.items() if key in variables for word in (option, str(variables[key]))]
    ssh += [variables.get("ansible_host", name), "sudo", "-n"]
    parts = {
        "ansible": [Path(ansible.__file__).parent, "__init__.py", "release.py", "_vendor", "module_utils"],
        "ansible_collections/batchyard/hpc": [REPOSITORY, "plugins"],
        ".": [REPOSITORY, "tests/hosts"],
    }
    for target, (source, *names) in parts.items():
        archive = subprocess.check_output(["tar", "-c", "--exclude=__pycache__", "-C", source, *names])
        unpack = f"mkdir -p {UPLOAD}/{target} && tar -x --no-same-owner -C {UPLOAD}/{target}"
        subprocess.run([*ssh, "sh", "-c", shlex.quote(unpack)], input=archive, check=True)
    inventory = Path(os.environ["BATCHYARD_INVENTORY"]).resolve()
    with PbsServer(name, variables["pbs_tests_flavor"], ssh + _agent(UPLOAD), inventory) as server:
        names = "".join(f"{address} {names}\n" for address, names in _node_addresses(1000))
        server.sh("grep -q n1000.lab.test /etc/hosts || cat >> /etc/hosts", stdin=names)
        yield server


class PbsServer(Host):
    def __init__(self, name, flavor, agent_argv, inventory):
        self.name, self.flavor, self.inventory = name, flavor, inventory
        self.torque = flavor == "torque"
        self.unit = "pbs_server" if self.torque else "pbs"
        self.units = "trqauthd pbs_server" if self.torque else "pbs"
        self.spool = "/var/spool/torque" if self.torque else "/var/spool/pbs"
        self.agent = subprocess.Popen(agent_argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.hostname, self.fqdn = self.sh("hostname -s; hostname -f").split()
        self.binpath = self.sh('dirname "$(command -v qmgr)"')

    def __enter__(self):
        self.sh(f"systemctl enable {self.units}")
        return self

    def __exit__(self, *_):
        self.agent.communicate()

    def _ask(self, **request):
        print(json.dumps(request), file=self.agent.stdin, flush=True)
        return json.loads(self.agent.stdout.readline())

    def run(self, command, stdin="", user=None, check=True):
        command = "export PATH=$PATH:/opt/pbs/bin; " + (command if isinstance(command, str) else shlex.join(command))
        if user:
            command = shlex.join(["runuser", "-u", user, "--", "bash", "-c", f"cd; {command}"])
        done = subprocess.CompletedProcess(command, *self._ask(command=command, stdin=stdin))
        assert not (check and done.returncode), f"{command} < {stdin[:2000]}\n{done.stdout[-2000:]}{done.stderr}"
        return done

    def modules(self, *runs, check=False, diff=False, **options):
        """Run (name, arguments) pairs at once. ``options`` are those of ``pbs_agent.become``."""
        switches = {"_ansible_check_mode": check, "_ansible_diff": diff}
        replies = self._ask(runs=[{"name": name, "args": {**args, **switches}, **options} for name, args in runs])
        return [None if reply["killed"] else _result(reply) for reply in replies]

    def module(self, name, args, **options):
        """The module's result, with the ``processes`` that it started and its peak ``mib``. None if it was killed."""
        return self.modules((name, args), **options)[0]

    def qmgr(self, *directives):
        if directives:
            self.run("qmgr -a", stdin="".join(f"{directive}\n" for directive in directives))

    def answers(self):
        return self.run("qmgr -c 'list server'", check=False).returncode == 0

    def restart(self):
        self.sh(f"systemctl stop {self.unit}; systemctl reset-failed; systemctl start {self.units}")
        wait_for(self.answers, "the server")

    def create_database(self):
        """Give Torque an empty database, and leave it stopped."""
        self.sh("systemctl stop pbs_server; pbs_server -f -t create > /dev/null 2>&1")
        wait_for(lambda: self.run("qterm", check=False).returncode == 0, "the new server")
        wait_for(lambda: self.run("pgrep -f 'pbs_serve[r] -f -t'", check=False).returncode, "its end")

    def pid(self):
        return self.sh(r"pgrep -of '/pbs_serve[r](\.bin)?( |$)'")

    def settle(self):
        """Wait until Torque lets the state of its new nodes change."""
        wait_for(lambda: "MOM-list" not in self.run("pbsnodes -x", check=False).stdout, "the new nodes")

    def state(self):
        """``{"server": {attribute: value}, "queue": {name: {...}}, "node": ..., "resource": ...}``."""
        flag, nodes = ("-1", "-x") if self.torque else ("-w", "-av; echo @@; qmgr -c 'list resource'")
        script = f"qstat -Bf {flag}; echo @@; qstat -Qf {flag}; echo @@; pbsnodes {nodes}; echo @@"
        server, queues, nodes, resources, *_ = self.run(script).stdout.split("@@\n")
        (settings,) = _objects(server).values()
        nodes = _xml_objects(nodes) if self.torque else _objects(nodes)
        for node in nodes.values():
            node["state"] = "offline" if "offline" in node["state"] and "MOM-list" not in node["state"] else "free"
        return {"server": settings, "queue": _objects(queues), "node": nodes, "resource": _objects(resources)}

    def wipe(self):
        """Leave a running server with no job, queue, node or resource, and with its default settings."""
        if not self.answers():
            self.restart()
        self.run(f"qselect | xargs -r qdel {'-p' if self.torque else '-W force'}", check=False)
        state = self.state()
        if self.torque and len(state["node"]) > 10:
            # Torque takes two seconds to delete a node.
            self.create_database()
            self.restart()
            state = self.state()
        rows = schema.rows(self.flavor, "server").values()
        defaults = {row.name: row.default for row in rows if row.default}
        if self.torque:
            defaults.update(acl_hosts=self.hostname, next_job_number=state["server"]["next_job_number"])
        extra = state["server"].keys() - defaults.keys() - {"power_provisioning"}
        self.qmgr(
            *(f"unset server {name}" for name in sorted(extra)),
            *(f"set server {name} = {value}" for name, value in defaults.items() if state["server"].get(name) != value),
            # At a restart, Torque gives a deleted node's note to a new node of the same name.
            *(f'set node {name} note = ""' for name, node in state["node"].items() if "note" in node),
            *(f"delete {kind} {name}" for kind in ("node", "queue", "resource") for name in state[kind]),
        )

    def submit(self, queue, node=None):
        """Submit a job that is held, or that runs on the given node."""
        job = self.sh(
            f"qsub {'' if node else '-h'} -q {queue} -o /dev/null -e /dev/null", stdin="sleep 300", user="alice"
        )
        if node:
            wait_for(lambda: self.run(f"qrun -H {node} {job}", check=False).returncode == 0, "the job to start")

    def meddle(self, script, command="qmgr"):
        """Return a binpath in which ``command`` is shell text, with the real command in $REAL."""
        directory = f"{UPLOAD}.bin"
        self.sh(f"rm -rf {directory}; mkdir {directory}; ln -s {self.binpath}/{{qmgr,qstat,pbsnodes}} {directory}")
        self.write(f"{directory}/{command}", f"#!/bin/bash\nREAL={self.binpath}/{command}\n{script}\n", mode="755")
        return directory


def _result(reply):
    assert reply["output"].lstrip().startswith("{"), reply["output"]
    result = {"failed": False, **json.loads(reply["output"]), "processes": reply["processes"], "mib": reply["mib"]}
    result["warnings"] = [each["event"]["msg"] for each in result.get("warnings", [])]
    return result


def _objects(text):
    """A limit, which has a line for each entity, is joined with commas."""
    objects = {}
    for line in text.splitlines():
        name, equals, value = line.lstrip().partition(" = ")
        if line and line[0] not in " #":
            attributes = objects[line.split()[-1]] = {}
        elif equals and not NOT_CONFIGURATION.match(name):
            attributes[name] = f"{attributes[name]},{value}" if name in attributes else value
    return objects


def _xml_objects(text):
    nodes = [{field.tag: field.text for field in node} for node in ElementTree.fromstring(text or "<Data/>")]
    return {node.pop("name"): {k: v for k, v in node.items() if not NOT_CONFIGURATION.match(k)} for node in nodes}
