"""What is particular to OpenPBS: custom resources, limits, and what it forgets at a restart."""

import re

from . import values
from .errors import Refusal
from .server import Server

RESOURCE_TYPES = {"long": "integer", "string_array": "list", **{t: t for t in ("boolean", "float", "size", "string")}}
OLD_LIMITS = re.compile(r"max_(running|queuable|(user|group)_(run|res))")
NEW_LIMITS = re.compile(r"max_run($|_)|max_queued|queued_jobs_threshold")
FIXED_AT_CREATE = ("Mom", "Port", "resources_available.host", "resources_available.vnode", "vnode_pool")
ASSIGNED = {
    "accelerator_memory": "0kb",
    "hbmem": "0kb",
    "mem": "0kb",
    "naccelerators": "0",
    "ncpus": "0",
    "vmem": "0kb",
}


class OpenPbs(Server):
    flavor = "openpbs"
    version = "23.06.06"
    last_state = "Begun"
    job_slot = "{}/0"
    no_queue = ("No default queue specified", 189)
    user_refused = "Unauthorized Request "

    def __init__(self, host, resolve):
        super().__init__(host, resolve)
        self.title = host
        self.objects["sched"]["default"] = {
            row.name: row.default for row in self.bases("sched").values() if row.default
        }

    def start(self):
        super().start()
        for queue in self.objects["queue"].values():
            queue.pop("comment", None)
        for node in self.objects["node"].values():
            node.pop("comment", None)
            node.update(state="state-unknown,down", pcpus="1")

    def new_node(self, name, settings):
        given = {setting.name: setting.value for setting in settings}
        mom = self.resolve(given.get("Mom", name))
        return {
            "Mom": mom,
            "Port": given.get("Port", "15002"),
            "pbs_version": "unavailable",
            "ntype": "PBS",
            "state": "state-unknown,down",
            "resources_available.host": given.get("resources_available.host", mom.partition(".")[0]),
            "resources_available.vnode": name,
            **{f"resources_assigned.{resource}": value for resource, value in ASSIGNED.items()},
            "resv_enable": "True",
            "sharing": "default_shared",
            "vnode_pool": given.get("vnode_pool", ""),
        }

    def create(self, kind, name, settings):
        if kind == "resource" and self.resource_type(name):
            raise Refusal("duplicate")
        if kind == "node":
            settings = [s._replace(operator="+=") if s.name == "state" else s for s in settings]
        super().create(kind, name, settings)

    def set(self, kind, name, old, settings):
        if kind == "resource":
            self._define_resource(name, old, settings)
            return
        if kind == "node" and name not in self.objects[kind]:
            settings = [setting for setting in settings if setting.name not in FIXED_AT_CREATE]
        super().set(kind, name, old, settings)

    def _define_resource(self, name, old, settings):
        new = {"type": "string", **old, **{setting.name: setting.value for setting in settings}}
        flags = set(new.pop("flag", ""))
        counted = flags & set("nfq") and new["type"] in ("string", "string_array", "boolean")
        if new["type"] not in RESOURCE_TYPES or counted or flags - set("hqnfirm"):
            raise Refusal("value")
        if flags & set("nf") and "h" not in flags:
            raise Refusal("value")
        if old and old["type"] != new["type"]:
            for kind, _owner, _attribute in self._uses(name):
                raise Refusal("resource busy", kind)
        flag = "".join(each for each in "hqnfirm" if each in flags)
        self.objects["resource"][name] = {**new, "flag": flag} if flag else new

    def _uses(self, resource):
        owners = [(kind, owner) for kind in ("server", "queue", "node") for owner in self.objects[kind].values()]
        return [(kind, owner, key) for kind, owner in owners for key in owner if key.partition(".")[2] == resource]

    def resource_type(self, name):
        custom = self.objects["resource"].get(name)
        return RESOURCE_TYPES[custom["type"]] if custom else super().resource_type(name)

    def attribute(self, kind, name, whole=False):
        if kind == "node" and name in FIXED_AT_CREATE:
            raise Refusal("node value" if whole else "read-only", name)
        return super().attribute(kind, name, whole)

    def combine(self, kind, kind_of_value, old, setting):
        name, _operator, value = setting
        if kind_of_value.startswith("limit"):
            counted = kind_of_value.partition(" ")[2] or "integer"
            return values.change_limit(old, setting, lambda text: values.scalar(counted, text, self.flavor))
        if kind == "node" and name == "state":
            return self.change_state(old, setting)
        if name in ("managers", "operators") and self.bad_manager(value):
            raise Refusal("host")
        if name == "preempt_order" and not re.fullmatch(r"[SCRD]+( [0-9]+ [SCRD]+)*", value):
            raise ValueError(value)
        if (
            name.endswith(".preempt_targets")
            and not set(re.findall(r"QUEUE=(\w+)", value)) <= self.objects["queue"].keys()
        ):
            raise Refusal("queue")
        if name == "require_cred" or (name.endswith(".ncpus") and value.startswith("-")):
            raise ValueError(value)
        if name.lower() == "priority" and not -1024 <= int(value) <= 1023:
            raise ValueError(value)
        return super().combine(kind, kind_of_value, old, setting)

    def store(self, kind, name, new, touched):
        for attribute in (each for each in touched if each in new):
            if kind != "node":
                self._check_limit_style(attribute, new)
            if attribute in ("default_queue", "queue") and new[attribute] not in self.objects["queue"]:
                raise Refusal("queue")
            if attribute == "queue" and self.objects["queue"][new["queue"]].get("queue_type") != "Execution":
                raise Refusal("not execution")
            if attribute == "resources_default.nodes":
                new.update(_implied_by_nodes(new[attribute]))
            if attribute == "reserve_retry_init":
                new["reserve_retry_time"] = new[attribute]
            if attribute == "reserve_retry_time":
                new.pop("reserve_retry_init", None)
        super().store(kind, name, new, touched)

    def _check_limit_style(self, attribute, new):
        for mine, other in ((OLD_LIMITS, NEW_LIMITS), (NEW_LIMITS, OLD_LIMITS)):
            if mine.match(attribute):
                owners = (new, self.settings, *self.objects["queue"].values())
                if any(other.match(key) for owner in owners for key in owner):
                    raise Refusal("mixed limits")

    def unset(self, kind, name, attributes):
        if kind == "resource":
            self.objects[kind][name].pop("flag", None)
            return
        if "queue_type" in attributes:
            raise Refusal("untyped")
        for attribute in attributes:
            if kind == "node" and attribute in ("state", "ntype", "resources_available"):
                raise Refusal("node value", attribute)
        super().unset(kind, name, attributes)
        if kind == "node":
            self.objects[kind][name].setdefault("resources_available.ncpus", "1")

    def _has_nodes(self, queue):
        return any(node.get("queue") == queue for node in self.objects["node"].values())

    def delete(self, kind, name):
        if kind == "queue" and self._has_nodes(name):
            raise Refusal("busy")
        super().delete(kind, name)
        if kind == "resource":
            for _kind, owner, attribute in self._uses(name):
                del owner[attribute]

    def listed(self, kind, name, user):
        pairs = []
        for attribute, value in super().listed(kind, name, user):
            pairs += [(attribute, each) for each in (value.split(",") if NEW_LIMITS.match(attribute) else [value])]
        if kind == "queue" and self._has_nodes(name):
            pairs.append(("hasnodes", "True"))
        if kind == "sched":
            pairs += [
                *[("throughput_mode", "True")] * (("job_run_wait", "runjob_hook") in pairs),
                *((key, self.settings[key]) for key in ("scheduling", "scheduler_iteration")),
                *(("sched_priv", "/var/spool/pbs/sched_priv"), ("sched_log", "/var/spool/pbs/sched_logs")),
                *(("sched_host", self.own_names[1]), ("partition", "pbs-default")),
                ("state", "idle" if self.has_scheduler else "down"),
            ]
        if kind == "server":
            pairs += [
                ("server_state", "Active"),
                ("server_host", self.own_names[1]),
                ("license_count", "Avail_Global:1000000 Avail_Local:1000000 Used:0 High_Use:0"),
                ("pbs_version", self.version),
                ("power_provisioning", "False"),
            ]
        return pairs


def _implied_by_nodes(text):
    """``2:ppn=4+1:big`` also sets nodect to 3 and ncpus to 9."""
    nodes = cpus = 0
    for part in text.split("+"):
        count, each = re.match(r"\d*", part)[0], re.search(r"ppn=(\d+)", part)
        nodes += int(count or 1)
        cpus += int(count or 1) * int(each[1] if each else 1)
    return {"resources_default.nodect": str(nodes), "resources_default.ncpus": str(cpus)}
