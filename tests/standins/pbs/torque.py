"""What is particular to Torque, above all what its nodes file keeps and loses."""

import re
import time

from . import schema, values
from .errors import NotModelled, Refusal
from .server import Server

NEW_NODE = {
    "state": "down",
    "power_state": "Running",
    "np": "1",
    "ntype": "cluster",
    "mom_service_port": "15002",
    "mom_manager_port": "15003",
}
IN_NODES_FILE = ("np", "gpus", "mom_service_port", "mom_manager_port", "TTL", "acl", "requestid")


class Torque(Server):
    flavor = "torque"
    version = "6.1.3.h5"
    last_state = "Complete"
    job_slot = "0/{}"
    no_queue = ("submit error (No default queue specified MSG=requested queue not found)", 191)
    user_refused = "submit error (Unauthorized Request  MSG=user ACL rejected the submitting user: user {}, queue {})"
    #: How long a new node refuses a change of state. A real server takes about 10 seconds.
    hold_seconds = 0.3

    def __init__(self, host, resolve):
        super().__init__(host, resolve)
        self.title = self.own_names[1]
        #: The words of each node's line, as last written.
        self.nodes_file = {}
        self.unsaved = set()
        self.notes_file = {}
        self.held_since = {}
        #: Nodes whose last property was removed with -=. They take no other until a restart.
        self.emptied = set()
        #: Queues whose resources_available counts as set, even with nothing under it, until it is unset as a whole.
        self.had_resources = set()

    def start(self):
        super().start()
        hosts = {self.host, *values.members(self.settings.get("acl_hosts", ""))}
        self.settings["acl_hosts"] = ",".join(sorted(hosts, key=values.host_order))
        before, self.objects["node"] = self.objects["node"], {}
        self.unsaved, self.held_since, self.emptied = set(), {}, set()
        for name, words in self.nodes_file.items():
            pairs = dict(word.split("=", 1) for word in words if "=" in word)
            properties = ",".join(word for word in words if "=" not in word)
            if ":" in properties:
                raise SystemExit(f"pbs_server: cannot parse the line of {name} in the nodes file")
            if self.resolve(name + self.settings.get("node_suffix", "")) and set(pairs) <= set(IN_NODES_FILE):
                node = {**NEW_NODE, **pairs, "properties": properties, "note": self.notes_file.get(name)}
                node["np"] = str(max(int(node["np"]), int(self.settings.get("np_default", 0))))
                node["state"] = "offline" if "offline" in before.get(name, node)["state"] else "down"
                self.objects["node"][name] = {key: value for key, value in node.items() if value}

    def _write_nodes_file(self):
        for name in self.unsaved & self.objects["node"].keys():
            node = self.objects["node"][name]
            pairs = [f"{key}={node[key]}" for key in IN_NODES_FILE if node.get(key) != NEW_NODE.get(key)]
            self.nodes_file[name] = pairs + re.findall(r"[^\s,]+", node.get("properties", ""))
        self.unsaved.clear()

    def nodes_text(self):
        return "".join(" ".join([name, *words]) + "\n" for name, words in self.nodes_file.items())

    def is_held(self, name):
        return name in self.held_since and time.monotonic() < self.held_since[name] + self.hold_seconds

    def new_node(self, name, settings):
        if self.settings.get("dont_write_nodes_file") == "True":
            raise Refusal("request")
        return NEW_NODE

    def order(self, name):
        return None if name in ("acl_groups", "disallowed_types") else super().order(name)

    def combine(self, kind, kind_of_value, old, setting):
        name, operator, value = setting
        if kind_of_value in values.LISTS and not value:
            return old
        if name == "extra_resc":
            raise NotModelled("extra_resc, which can crash the server")
        if kind == "node" and name == "state":
            if operator == "+=":
                raise Refusal("internal")
            return self.change_state(old, setting)
        if name == "ntype" and value != "cluster":
            raise Refusal("node value", name)
        new = super().combine(kind, kind_of_value, old, setting)
        if name in ("np", "gpus") and (int(new or 0) < 1 or (name, operator) == ("gpus", "-=")):
            raise ValueError(value)
        return new

    def set(self, kind, name, old, settings):
        """The check of managers comes last, when the directive's other attributes are already set."""
        bad = [s for s in settings if s.name in ("managers", "operators") and s.operator == "="]
        bad = [setting for setting in bad if self.bad_manager(setting.value)]
        super().set(kind, name, old, [setting for setting in settings if setting not in bad])
        if bad:
            raise Refusal("host")

    def store(self, kind, name, new, touched):
        if kind == "node":
            self._store_node(name, new, touched)
        elif "node_submit_exceptions" in touched and not all(
            node in self.objects["node"] for node in values.members(new.get("node_submit_exceptions", ""))
        ):
            raise Refusal("node")
        else:
            super().store(kind, name, new, touched)

    def _store_node(self, name, new, touched):
        old = self.objects["node"].get(name)
        if "state" in touched and (old is None or self.is_held(name)):
            raise Refusal("new node")
        if "properties" in touched and name in self.emptied:
            raise Refusal("system")
        self.objects["node"][name] = new
        self.unsaved.add(name)
        if old is None:
            self.held_since[name] = time.monotonic()
        elif "properties" in old and "properties" not in new:
            self.emptied.add(name)
        if old is None or len({len(values.members(node.get("properties", ""))) for node in (old, new)}) > 1:
            self._write_nodes_file()
        if "note" in touched:
            self.notes_file = {each: node.get("note") for each, node in self.objects["node"].items()}

    def unset(self, kind, name, attributes):
        if kind == "node":
            raise Refusal("request")
        super().unset(kind, name, attributes)
        if kind == "queue" and "resources_available" in attributes:
            self.had_resources.discard(name)

    def check_queue_type(self, name, queue):
        if any(attribute.startswith("resources_available.") for attribute in queue):
            self.had_resources.add(name)
        super().check_queue_type(name, {**queue, "resources_available": ""} if name in self.had_resources else queue)

    def delete(self, kind, name):
        if kind == "queue":
            super().delete(kind, name)
            self.had_resources.discard(name)
            return
        # Torque deletes a node even when it has jobs.
        del self.objects[kind][name]
        self.nodes_file.pop(name, None)
        self.emptied.discard(name)
        self._write_nodes_file()

    def hidden(self, kind, attribute, user):
        secret = attribute == "resources_default.neednodes" and not self.is_in("managers", user)
        return secret or attribute.startswith("resources_cost.") or super().hidden(kind, attribute, user)

    def listed(self, kind, name, user):
        listing = dict(super().listed(kind, name, user))
        if kind == "server":
            listing.update(server_state="Idle", pbs_version=self.version, net_counter="4 0 0")
        elif kind == "queue":
            listing["mtime"] = str(int(time.time()))
        else:
            properties = values.members(listing.get("properties", ""))
            listing["properties"] = ",".join(each for each in properties if each != name)
            if self.is_held(name):
                listing["state"] = "down,offline,MOM-list-not-sent"
        return [pair for pair in listing.items() if pair[1]]

    def attribute(self, kind, name, whole=False):
        base = name.partition(".")[0]
        if kind == "server" and not base.islower():
            raise Refusal("attribute", name)
        if base.startswith("req_information_") and name in schema.rows(self.flavor, kind):
            return name, "integer"
        return super().attribute(kind, name, whole)
