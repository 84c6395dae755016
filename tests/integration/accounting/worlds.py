"""Random hierarchies, and declarations that lead from one to the next. A world has the shape of ``rows.read``."""

import copy

from tests.integration.accounting import rows

ROOT, NORMAL = ("account", "root"), ("qos", "normal")
QOS_NAMES = ("long", "gpu", "low", "007")
ACCOUNTS = ("phys", "set", "a b", "x|y", "42", "génie")
USERS = ("ana", "bo", "cyrus", "where", "j.doe@x")
#: How the database stores a value, and the ways in which it may be typed.
COUNTS = {"0": [0, "0"], "7": [7, "007"], "2147483647": [2147483647]}
TIMES = {"30": [30, "30", "29:30"], "2880": ["48:00:00", "2-0"], "3064": ["2-3:4", "2-03:04:00"]}
TRES = {
    "1=4": ["CPU=4", {"cpu": 4}],
    "1=2048,2=1536": ["mem=1.5G,cpu=2k", {"mem": "1536M", "cpu": "2048"}],
    "1001=0,2=2097152": [["gres/gpu=0", "mem=2T"]],
    "4=2,6=2147483648": [{"node": 2, "fs/disk": "2G"}],
}
TEXTS = {"long jobs": ["Long Jobs"], "a|b\n1|c; #d=e": ["a|b\r\n1|c; #d=e\n"], "it`s ü 100%": ["it's ü 100%"]}
FACTORS = {"0.5": [0.5, ".5"], "2": [2, "2.0"]}
SAMPLES = {
    "Fairshare": {"0": [0], "500": [500, "500"], "2147483647": ["parent", "Parent"]},
    "Priority": {"5": [5], "2147483647": [2147483647]},
    "Flags": {"64": ["denyonlimit"], "272": [["NoDecay", "NoReserve"], "NoReserve,NoDecay"]},
    "GraceTime": {"90": [90, "00:01:30"]},
    "PreemptMode": {"2": ["REQUEUE"], "8": ["cancel"]},
    "PreemptExemptTime": {"90": ["1:30"], "600": ["10"]},
    **dict.fromkeys(("UsageFactor", "UsageThreshold", "LimitFactor"), FACTORS),
    **dict.fromkeys(("Description", "Organization", "Comment"), TEXTS),
}
PURGED_BY_LIMITS = {*rows.QOS, *rows.ASSOCIATION, "QOS", "DefaultQOS", "Preempt"} - {"Description", "Comment"}


def samples(key):
    return SAMPLES.get(key) or (TRES if "TRES" in key else TIMES if "Wall" in key else COUNTS)


def of(world, kind):
    return sorted(ref for ref in world if ref[0] == kind)


def parent(world, ref):
    return ("account", ref[2] if ref[0] == "row" else world[ref]["Parent"]) if ref != ROOT else None


def lineage(world, ref):
    return [*lineage(world, parent(world, ref)), ref] if ref else []


def usable(world, ref):
    """The QOS that an association may use, and its default."""
    allowed, default = set(), None
    for values in (world[each] for each in lineage(world, ref)):
        default = values.get("DefaultQOS", default)
        names = values["QOS"].split(",") if "QOS" in values else []
        allowed = set(names) if names and names[0][0] not in "+-" else allowed
        allowed = (allowed | {n[1:] for n in names if n[0] == "+"}) - {n[1:] for n in names if n[0] == "-"}
    return allowed, default


class Dice:
    def __init__(self, random, has_comments):
        self.random = random
        self.keys = {
            "qos": list(rows.QOS),
            "row": [key for key in rows.ASSOCIATION if has_comments or key != "Comment"],
        }
        self.keys["account"] = [*self.keys["row"], "Description", "Organization"]

    def maybe(self, chance):
        return self.random.random() < chance

    def some(self, things, chance):
        return [each for each in things if self.maybe(chance)]

    def next_world(self, old):
        """Each user can submit in it, so that no guard has cause to refuse."""
        churn = self.random.choice([0.1, 0.3, 0.6])
        world = {ref: copy.deepcopy(old[ref]) for ref in (ROOT, NORMAL, ("user", "root"), ("row", "root", "root", ""))}

        def lives(ref, birth):
            if self.maybe(1 - churn / 2) if ref in old else self.maybe(churn * birth):
                world[ref] = dict(old.get(ref, {}))
            return ref in world

        for name in QOS_NAMES:
            if lives(("qos", name), 1.5):
                world["qos", name].setdefault("Description", name)
        for name in self.random.sample(ACCOUNTS, len(ACCOUNTS)):
            places = [ref[1] for ref in of(world, "account")]
            if lives(("account", name), 1.5):
                self._place(world["account", name], name, places)
        for account in [ref[1] for ref in of(world, "account")]:
            for ref in (("row", user, account, partition) for user in USERS for partition in ("", "", "gpu")):
                lives(ref, 0.15)
        for ref in sorted(ref for ref in world if ref[0] != "user"):
            self._limits(world[ref], self.keys[ref[0]], churn, is_new=ref not in old)
        self._people(world, old, churn)
        self._qos(world, churn)
        return {ref: {key: value for key, value in values.items() if value} for ref, values in world.items()}

    def _place(self, values, name, places):
        if values.get("Parent") not in places:
            values["Parent"] = self.random.choice(places)
        values.setdefault("Description", name)
        values.setdefault("Organization", name if values["Parent"] == "root" else values["Parent"])

    def _limits(self, values, keys, churn, is_new):
        if is_new or self.maybe(churn):
            for key in self.some(sorted(values.keys() & set(keys) - {"Description", "Organization"}), 0.4):
                del values[key]
            values.update({key: self.random.choice(list(samples(key))) for key in self.some(keys, 0.08)})

    def _people(self, world, old, churn):
        for user in USERS:
            accounts = [ref[2] for ref in of(world, "row") if ref[1] == user]
            if accounts:
                values = world["user", user] = dict(old.get(("user", user), {}))
                if values.get("DefaultAccount") not in accounts or self.maybe(churn / 2):
                    values["DefaultAccount"] = self.random.choice(accounts)
                if self.maybe(churn / 2):
                    values["AdminLevel"] = self.random.choice(["", "Operator", "Administrator"])
        people = [ref[1] for ref in of(world, "user") if ref[1] != "root"]
        for values in (world[ref] for ref in of(world, "account")):
            kept = [name for name in values.get("Coordinators", "").split(",") if name in people]
            values["Coordinators"] = ",".join(self.some(people, 0.2) if self.maybe(churn / 2) else kept)

    def _qos(self, world, churn):
        names = [ref[1] for ref in of(world, "qos")]
        order = self.random.sample(names, len(names))
        for index, name in enumerate(order):
            lower, values = sorted(order[:index]), world["qos", name]
            kept = [each for each in values.get("Preempt", "").split(",") if each in lower]
            values["Preempt"] = ",".join(self.some(lower, 0.4) if self.maybe(churn) else kept)
        for ref in sorted(of(world, "account") + of(world, "row"), key=lambda ref: len(lineage(world, ref))):
            values = world[ref]
            if self.maybe(churn) or {n.lstrip("+-") for n in values.get("QOS", "normal").split(",")} - set(names):
                self._list(values, names, ref == ROOT)
            if not usable(world, ref)[0]:
                values["QOS"] = self.random.choice(names)
            allowed, default = usable(world, ref)
            if default not in allowed and (default or "normal" not in allowed or self.maybe(0.2)):
                values["DefaultQOS"] = self.random.choice(sorted(allowed))

    def _list(self, values, names, is_root):
        chosen = self.some(names, 0.5) or names[:1]
        style = "full" if is_root else self.random.choice(["full", "changes", "changes", "none"])
        values["QOS"] = ",".join(sorted(self.random.choice("++-") + n if style == "changes" else n for n in chosen))
        for key in ["QOS"] * (style == "none") + self.some(["DefaultQOS"], 0.6):
            values.pop(key, None)

    def declaration(self, old, new):
        """Options that lead from one world to the other, and leave much of what stays unsaid."""
        purge = self.some(["limits", "coordinators", "admins", "users", "accounts", "qos"], 0.25)
        given = {"qos": {}, "root": {}, "accounts": {}, "users": {}, "purge": purge}
        entries = {ROOT: given["root"]}
        for ref in sorted({*of(old, "account"), *of(new, "account")} - {ROOT}):
            entries[ref] = {} if ref in new else {"state": "absent"}
        for ref in sorted({*old, *new}):
            keys = self._said(ref, old.get(ref), new.get(ref), purge)
            if ref[0] == "account":
                entries[ref].update(keys or {})
            elif ref[0] == "row" and keys is not None:
                users = entries["account", ref[2]].setdefault("users", {})
                users.setdefault(ref[1], []).append({**keys, "Partition": ref[3] or None})
            elif keys is not None and ref in (old if ref[0] == "qos" else new) | new:
                given["qos" if ref[0] == "qos" else "users"][ref[1]] = keys
        for ref, entry in entries.items():
            if ref in new and ref != ROOT and new[ref]["Parent"] != "root" and self.maybe(0.5):
                entry.pop("Parent", None)
                entries[parent(new, ref)].setdefault("accounts", {})[ref[1]] = entry
            elif ref != ROOT and (ref in new or not {"accounts", "users"} <= set(purge)):
                given["accounts"][ref[1]] = entry
        given["purge"] = [word for word in purge if given.get(word, True) or word == "users"]
        if "accounts" in purge and not given["accounts"]:
            given["accounts"] = {ref[1]: entries[ref] for ref in entries if ref not in new}
        return given

    def _said(self, ref, old, new, purge):
        """An object's keys as they are typed, or None if it need not be mentioned."""
        purged = {"qos": "qos", "row": "users", "account": "accounts"}.get(ref[0]) in purge
        if new is None:
            return None if purged and ref[0] == "qos" else {"state": "absent"}
        wiped = {*(PURGED_BY_LIMITS if "limits" in purge else ()), *(["Coordinators"] * ("coordinators" in purge))}
        wiped |= {"AdminLevel"} if "admins" in purge else set()
        if old == new and not (purged or ref[0] == "account" or "AdminLevel" in wiped) and self.maybe(0.7):
            return None
        keys = [key for key in sorted({*(old or {}), *new}) if key in new or key not in wiped]
        said = [key for key in keys if (old or {}).get(key) != new.get(key) or key in wiped or self.maybe(0.2)]
        return {
            self.random.choice([key, key.lower()]) if key != "Parent" else key: self._typed(key, new) for key in said
        }

    def _typed(self, key, values):
        if key not in values or key in ("DefaultQOS", "DefaultAccount", "AdminLevel", "Parent"):
            return values.get(key)
        if key in ("QOS", "Preempt", "Coordinators"):
            return self.random.choice([values[key], values[key].split(",")[::-1]])
        return self.random.choice(samples(key).get(values[key], [values[key]]))
