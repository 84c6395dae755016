"""Random pairs of a server's state and a declaration, with the state that must result.

A value is a tuple of its spellings. The first is the server's own, and the others are what users write for it.
"""

import random
from typing import NamedTuple

BOOLEAN = [("True", True, "true", "yes", 1), ("False", False, "no", "FALSE", 0)]
COUNT = [("1", 1), ("7", 7, "007"), ("500", 500, " 500")]
SIZE = [("4gb", "4096mb", "4G"), ("512mb", "524288KB"), ("1tb", "1024gb")]
DURATION = [("01:00:00", 3600, "60:00", "1:0:0"), ("48:00:00", 172800), ("00:01:30", "90", "1:30")]
TEXT = [("plain",), ("two words, it's # 1",), ('say "hi"; bye',), ("a\\b=c",)]
USERS = [
    ("alice", ["alice"]),
    ("alice,bob", ["bob", "alice"], "bob, alice", "alice\nbob\n"),
    ("bob,carol", "carol,bob"),
]
HOSTS = [("n1", ["n1"]), ("n2,n1", ["n1", "n2"]), ("n3.lab.test,*.lab.test", ["*.lab.test", "n3.lab.test"])]
ADMINS = [("alice@*", ["alice@*"]), ("alice@*,bob@*.lab.test", ["bob@*.lab.test", "alice@*"])]
LIMIT = [("[u:PBS_GENERIC=5]", ["[u:PBS_GENERIC=05]"]), ("[o:PBS_ALL=9],[u:bob=2]", ["[u:bob=2]", "[o:PBS_ALL=9]"])]
PROPERTIES = [("ib", ["ib"]), ("opa",), ("ib,big", ["ib", "big"]), ("a100,ssd,ib", "a100, ssd, ib")]

SERVER = {"comment": TEXT, "operators": ADMINS, "resources_max.mem": SIZE, "resources_default.walltime": DURATION}
QUEUE = {"Priority": COUNT, "enabled": BOOLEAN, "started": BOOLEAN, "acl_users": USERS, "acl_hosts": HOSTS}
QUEUE |= {"resources_max.mem": SIZE, "resources_max.walltime": DURATION, "resources_min.ncpus": COUNT}
BY_TYPE = {"Execution": {"kill_delay": COUNT, "resources_available.ncpus": COUNT}, "Route": {"route_lifetime": COUNT}}
POOLS = {
    "torque": {
        "server": {**SERVER, "max_running": COUNT, "submit_hosts": HOSTS[:1], "allow_node_submit": BOOLEAN},
        "queue": {**QUEUE, "max_queuable": COUNT},
        "node": {"np": COUNT, "properties": PROPERTIES, "note": TEXT, "gpus": COUNT[:2]},
    },
    "openpbs": {
        "server": {**SERVER, "max_run": LIMIT, "flatuid": BOOLEAN, "job_history_duration": DURATION},
        "queue": {**QUEUE, "max_queued": LIMIT, "max_queued_res.ncpus": LIMIT, "comment": TEXT},
        "node": {"resources_available.ncpus": COUNT, "resources_available.mem": SIZE, "comment": TEXT},
    },
}
#: A purge spares what a MoM may have reported.
REPORTED = {"resources_available.ncpus", "resources_available.mem"}
#: No server unsets these on a node.
STICKY = {"np", "gpus", "state", "resources_available.ncpus"}
QUEUES = ("a", "b", "long-1", "gpu_2")
NODES = ("n1", "n2", "n3")


class Pair(NamedTuple):
    #: qmgr directives that make the first state. Nodes are taken offline afterwards.
    setup: list
    offline: list
    #: (module, arguments), in order.
    calls: list
    #: {kind: {name: {attribute: spellings, or None if it is unset}}}
    expected: dict


class Maker:
    def __init__(self, seed, flavor):
        self.random, self.pools = random.Random(seed), POOLS[flavor]
        # A new Torque node takes no state for ten seconds, so few pairs have one.
        self.with_states = self.chance(0.08 if flavor == "torque" else 0.5)

    def chance(self, share):
        return self.random.random() < share

    def some(self, pool):
        return {name: self.random.choice(choices) for name, choices in pool.items() if self.chance(0.5)}

    def attributes(self, kind):
        chosen = self.some(self.pools[kind])
        if kind == "queue":
            queue_type = self.random.choice(("Execution", "Execution", "Route"))
            chosen |= {"queue_type": (queue_type, queue_type.lower(), queue_type[0]), **self.some(BY_TYPE[queue_type])}
            if queue_type == "Route":
                targets = self.random.sample(("sink1", "sink2"), self.random.randint(1, 2))
                chosen["route_destinations"] = (",".join(targets), targets)
        if kind == "node" and self.with_states and self.chance(0.6):
            chosen["state"] = (self.random.choice(("offline", "free")),)
        return chosen

    def declare(self, kind, before, purge):
        """Return one object's declared attributes, and all that it must then have."""
        wanted = self.attributes(kind)
        stale = set()
        if kind == "queue" and before and before["queue_type"] != wanted["queue_type"]:
            stale = {*BY_TYPE[before["queue_type"][0]], "route_destinations"} - wanted.keys()
        others = [name for name in before if name not in wanted and not (kind == "node" and name in STICKY)]
        nulls = [name for name in others if not purge and (name in stale or self.chance(0.3))]
        declared = {name: self.random.choice(spellings) for name, spellings in wanted.items()} | dict.fromkeys(nulls)
        after = {**before, **wanted, **dict.fromkeys(others if purge else nulls)}
        if purge and kind == "node":
            # It also spares the reason why a node is offline.
            spared = REPORTED | ({"note", "comment"} if after.get("state") == ("offline",) else set())
            after |= {name: before[name] for name in spared & before.keys() - wanted.keys()}
        return declared, after

    def objects(self, kind, names, kept):
        """Return the first state, the module's arguments and the last state. ``kept`` is in all three."""
        before = {name: self.attributes(kind) for name in names if self.chance(0.6)}
        purge, purge_attributes = self.chance(0.3), self.chance(0.4)
        entries, after = {name: {} for name in kept}, {}
        for name in names:
            if self.chance(0.65):
                declared, after[name] = self.declare(kind, before.get(name, {}), purge_attributes)
                entries[name] = {"attributes": declared}
            elif self.chance(0.4):
                entries[name] = {"state": "absent"}
            elif name in before and not purge:
                after[name] = before[name]
        for name, attributes in kept.items():
            before[name] = after[name] = attributes
            entries[name] = {"attributes": {key: spellings[0] for key, spellings in attributes.items()}}
        arguments = {f"{kind}s": entries, "purge": purge, "purge_attributes": purge_attributes, "allow_empty": True}
        return before, arguments, after

    def pair(self):
        sinks = dict.fromkeys(("sink1", "sink2"), {"queue_type": ("Execution",)})  # noqa: RUF024
        queues, queue_arguments, queues_after = self.objects("queue", QUEUES, sinks)
        nodes, node_arguments, nodes_after = self.objects("node", NODES, {})
        server, purge = self.attributes("server"), self.chance(0.4)
        declared, server_after = self.declare("server", server, purge)
        setup = [f"set server {_settings({name: value})}" for name, value in server.items()]
        setup += [f"create queue {name} {_settings(each)}" for name, each in queues.items()]
        setup += [f"create node {name} {_settings(each)}" for name, each in nodes.items()]
        calls = [
            ("pbs_queue", queue_arguments),
            ("pbs_server_attr", {"attributes": declared, "purge_attributes": purge, "allow_empty": True}),
            ("pbs_node", node_arguments),
        ]
        offline = [name for name, each in nodes.items() if each.get("state") == ("offline",)]
        return Pair(setup, offline, calls, {"server": {"": server_after}, "queue": queues_after, "node": nodes_after})


def _settings(attributes):
    quoted = {name: f"'{v[0]}'" if '"' in v[0] else f'"{v[0]}"' for name, v in attributes.items() if name != "state"}
    return ", ".join(f"{name} = {value}" for name, value in quoted.items())
