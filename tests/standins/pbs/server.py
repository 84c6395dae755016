"""What the two servers have in common: objects with attributes, queues' rules, jobs and permissions."""

import fnmatch

from . import hooks, schema, values
from .errors import Refusal

#: Of the server attributes that were tried, an operator may set only these.
OPERATORS_MAY_SET = {"comment", "default_queue", "scheduler_iteration", "scheduling"}


class Server:
    """``resolve`` gives a host's full name, or None. Subclasses fill in what is particular to a flavour."""

    flavor = ""
    #: The last job state in ``state_count``.
    last_state = ""

    def __init__(self, host, resolve):
        self.host, self.resolve = host, resolve
        self.own_names = (host, resolve(host))
        self.objects = {"server": {"": {}}, "queue": {}, "node": {}, "resource": {}, "hook": {}, "sched": {}}
        #: id: {"queue": ..., "node": ...}
        self.jobs = {}
        self.history = {}
        self.submitted = 0
        #: Lines for the log; when each MoM was last heard, and the hooks that it has.
        self.log, self.heard, self.sent = [], {}, {}
        self.has_scheduler = True

    @property
    def settings(self):
        return self.objects["server"][""]

    def bases(self, kind):
        return schema.bases(self.flavor, kind)

    def start(self):
        """Do what the daemon does at every start."""
        self.heard = {}
        for row in schema.rows(self.flavor, "server").values():
            if row.default and row.name != "acl_hosts":
                self.settings.setdefault(row.name, row.default)

    def is_in(self, acl, user):
        entries = values.members(self.settings.get(acl, ""))
        return user == "root" or any(fnmatch.fnmatch(f"{user}@{self.own_names[1]}", entry) for entry in entries)

    def change(self, directive, name, user):
        """Carry out a create, set, unset or delete on one object."""
        verb, kind, _names, items = directive
        self._authorise(directive, user)
        if kind == "hook":
            hooks.change(self.objects["hook"], directive, name)
            return
        if kind == "node":
            self.log.append(f"Node;{name};attributes set:  at request of {user}@{self.own_names[1]}")
        if verb != "create" and name not in self.objects[kind]:
            raise Refusal(kind)
        if verb == "delete":
            self.delete(kind, name)
        elif verb == "unset":
            self.unset(kind, name, items)
        elif verb == "create":
            self.create(kind, name, items)
        else:
            self.set(kind, name, self.objects[kind][name], items)

    def _authorise(self, directive, user):
        if self.is_in("managers", user):
            return
        if directive.verb in ("create", "delete"):
            raise Refusal("permission", "PERM_MANAGER")
        if not self.is_in("operators", user):
            raise Refusal("permission", "PERM_OPorMGR")
        for item in directive.items:
            name = getattr(item, "name", item)
            if directive.kind == "server" and name not in OPERATORS_MAY_SET:
                raise Refusal("read-only", name)

    def create(self, kind, name, settings):
        if name in self.objects[kind]:
            raise Refusal(f"{kind} exists")
        if kind == "node" and not self.resolve(next((s.value for s in settings if s.name == "Mom"), name)):
            raise Refusal("node")
        self.set(kind, name, self.new_node(name, settings) if kind == "node" else {}, settings)

    def set(self, kind, name, old, settings):
        """One bad name or value rejects the whole directive, which is applied from right to left."""
        new, touched = dict(old), []
        for setting in reversed(settings):
            attribute, kind_of_value = self.attribute(kind, setting.name)
            try:
                new[attribute] = self.combine(kind, kind_of_value, new.get(attribute, ""), setting)
            except ValueError:
                raise Refusal("value", setting.name) from None
            touched.append(attribute)
        new = {attribute: value for attribute, value in new.items() if value}
        self.store(kind, name, new, touched)
        if kind == "queue":
            self.check_queue_type(name, new)

    def store(self, kind, name, new, touched):
        """Make the checks that come after those of each value, then keep the attributes."""
        if kind == "queue" and "enabled" in touched and new.get("enabled") == "True":
            queue_type = new.get("queue_type")
            if not queue_type or (queue_type == "Route" and "route_destinations" not in new):
                raise Refusal("incomplete")
        self.objects[kind][name] = new

    def check_queue_type(self, name, queue):
        """This fails after the values were stored, and goes on failing until they are unset."""
        wrong = {"Execution": schema.ROUTE_ONLY, "Route": schema.EXECUTION_ONLY[self.flavor]}
        for attribute in queue:
            base = attribute.partition(".")[0]
            if base in wrong.get(queue.get("queue_type"), ()):
                raise Refusal("queue type", base)

    def attribute(self, kind, name, whole=False):
        """The server's spelling of a settable attribute, and its type. ``whole`` allows a bare ``resources_max``."""
        base, dot, resource = name.partition(".")
        row = self.bases(kind).get(base.lower())
        if not row:
            raise Refusal("attribute", name)
        if row.type == "read-only":
            raise Refusal("read-only", name)
        if "." not in row.name or (whole and not dot):
            return row.base, "queue_type" if row.name == "queue_type" else row.type
        resource_type = self.resource_type(resource)
        if not resource_type:
            raise Refusal("resource", name)
        return f"{row.base}.{resource}", f"limit {resource_type}" if row.type == "limit" else resource_type

    def resource_type(self, name):
        row = schema.rows(self.flavor, "resource").get(name)
        return row and row.type

    def combine(self, kind, kind_of_value, old, setting):
        """The value that results from a setting. Empty means unset."""
        if kind_of_value in values.LISTS:
            return values.change_list(old, setting, self.order(setting.name) if kind_of_value == "acl" else None)
        if setting.operator != "=":
            return values.arithmetic(kind_of_value, old, setting, self.flavor)
        if not setting.value and kind_of_value != "queue_type":
            return ""
        return values.scalar(kind_of_value, setting.value, self.flavor)

    def order(self, name):
        return values.host_order if name.endswith("hosts") else values.user_order

    def bad_manager(self, entries):
        """Whether an entry of managers or operators lacks a wildcard or the full name of a host."""
        hosts = (entry.partition("@")[2].lower() for entry in values.members(entries))
        return any(not host.startswith("*") and self.resolve(host) != host for host in hosts)

    def unset(self, kind, name, attributes):
        owner = self.objects[kind][name]
        for attribute in [self.attribute(kind, each, whole=True)[0] for each in attributes]:
            row = schema.rows(self.flavor, kind).get(attribute)
            if row and row.unset == "no effect":
                continue
            for key in [key for key in owner if attribute in (key, key.partition(".")[0])]:
                del owner[key]
            if row and row.unset == "ok" and row.after_unset:
                owner[attribute] = row.after_unset

    def delete(self, kind, name):
        if any(job.get(kind) == name for job in self.jobs.values()):
            raise Refusal("busy")
        del self.objects[kind][name]

    def listed(self, kind, name, user):
        """An object's attributes as a reader gets them: (name, value) pairs."""
        if kind == "hook":
            return hooks.listed(self.objects[kind][name])
        pairs = [pair for pair in self.objects[kind][name].items() if not self.hidden(kind, pair[0], user)]
        jobs = [job_id for job_id, job in self.jobs.items() if kind == "server" or job.get(kind) == name]
        if kind == "node" and jobs:
            pairs.append(("jobs", ", ".join(self.job_slot.format(job_id) for job_id in jobs)))
        if kind in ("server", "queue"):
            counts = f"Transit:0 Queued:0 Held:{len(jobs)} Waiting:0 Running:0 Exiting:0 {self.last_state}:0 "
            pairs += [("total_jobs", str(len(jobs))), ("state_count", counts)]
        return pairs

    def hidden(self, kind, attribute, user):
        row = schema.rows(self.flavor, kind).get(attribute)
        return bool(row and row.tried and not row.read_back)

    def change_state(self, flags, setting):
        """A node's state is a set of flags. ``=`` replaces the two that an admin may set."""
        given = set(values.members(setting.value))
        if not given <= {"free", "offline", "down"}:
            raise Refusal("node value", "state")
        flags = set(values.members(flags))
        if setting.operator == "=":
            flags -= {"offline", "down"}
        flags = flags - given if setting.operator == "-=" else flags | given
        return ",".join(flag for flag in ("state-unknown", "down", "offline") if flag in flags) or "free"

    def submit(self, queue):
        if self.objects["queue"].get(queue, {}).get("enabled") != "True":
            raise Refusal("queue")
        job_id = f"{self.submitted}.{self.title}"
        self.jobs[job_id] = {"queue": queue}
        self.submitted += 1
        return job_id
