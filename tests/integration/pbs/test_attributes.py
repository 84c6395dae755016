"""Every settable attribute is set, is then unchanged, survives a restart and is unset, as far as the server can."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import table
from tests.integration.pbs.checks import converges, guarded, nodes, queues, refused, server, succeeds
from tests.standins.pbs import schema
from tests.standins.pbs.openpbs import OLD_LIMITS

pytestmark = pytest.mark.hosts

#: The servers lose these when they are set by hand. The collection must make them last.
MADE_TO_LAST = {"np", "gpus", "mom_service_port", "mom_manager_port"}
#: A MoM reports these, and the server does not save them.
REPORTS = {"gpu_status", "mic_status"}
#: These need more than a value, and have tests of their own below.
SPECIAL = {"node_submit_exceptions", "Mom", "Port", "resources_available.host", "current_aoe", "vnode_pool"}
#: The servers refuse every value that was tried.
NEVER_ACCEPTED = {"extra_resc", "require_cred"}
GROUPS = ["server", "execution queue", "route queue", "node"]
OLD_GROUPS = ["server, old style", "execution queue, old style"]
CASES = [*GROUPS, *(pytest.param(group, marks=pytest.mark.openpbs_only) for group in OLD_GROUPS)]


def group_of(row, flavor):
    if row.object == "node":
        return "node"
    if row.object == "queue" and row.base in schema.ROUTE_ONLY:
        return "route queue"
    # Each of these excludes a newer attribute.
    old = flavor == "openpbs" and (OLD_LIMITS.match(row.name) or row.name == "reserve_retry_init")
    return ("server" if row.object == "server" else "execution queue") + (", old style" if old else "")


def settable(flavor, group):
    """The attributes that a real server accepted and read back."""
    rows = [row for kind in ("server", "queue", "node") for row in schema.rows(flavor, kind).values()]
    rows = [row for row in rows if row.read_back not in ("", "(refused)") and row.base != "resources_cost"]
    return [row for row in rows if group_of(row, flavor) == group]


class Subject:
    """The server, the queue q or the node n1."""

    def __init__(self, pbs, group):
        self.pbs = pbs
        self.kind = group.partition(",")[0].split()[-1]
        pbs.qmgr("create queue other queue_type=e")
        if self.kind == "queue":
            pbs.qmgr(f"create queue q queue_type={group[0]}")
        if self.kind == "node":
            pbs.qmgr("create node n1")

    def call(self, attributes):
        if self.kind == "server":
            return server(attributes)
        return queues({"q": attributes}) if self.kind == "queue" else nodes({"n1": attributes})

    def read(self, names):
        found = self.pbs.state()[self.kind]
        found = found if self.kind == "server" else found["q" if self.kind == "queue" else "n1"]
        if self.pbs.torque and self.kind == "server":
            # Torque adds its own name at every start.
            hosts = found.get("acl_hosts", "").split(",")
            found["acl_hosts"] = ",".join(host for host in hosts if host != self.pbs.hostname)
        return {name: found.get(name, "") for name in names}

    def sample(self, row):
        if row.name == "cray_enabled":
            # With True and no Cray login node, Torque does not start again.
            return "False"
        return (row.read_back if row.type == "duration" else row.tried).replace("pbs1.lab.test", self.pbs.fqdn)

    def set(self, rows):
        wanted = {row.name: self.sample(row) for row in rows}
        differs = self.read(wanted) != wanted
        assert succeeds(self.pbs, self.call(wanted))["changed"] == differs
        assert self.read(wanted) == wanted
        assert succeeds(self.pbs, self.call(wanted))["directives"] == []

    def unset(self, rows):
        """Returns the rows that could be unset. For each of the others, null must be refused."""
        able = [row for row in rows if row.unset == "ok" or row.name in ("note", "properties")]
        # An OpenPBS node falls back to one CPU, whatever it has.
        able = [row for row in able if (row.object, row.name) != ("node", "resources_available.ncpus")]
        for row in rows:
            if row not in able and row.name != "queue_type":
                refused(self.pbs, self.call({row.name: None}), row.name)
        able = [row for row in able if row.name != "queue_type"]
        call = self.call({row.name: None for row in able})
        succeeds(self.pbs, call)
        expected = {row.name: row.after_unset if row.unset == "ok" else "" for row in able}
        # What is at its default already is left there.
        expected |= {row.name: row.default for row in able if row.tried == row.default}
        assert self.read(expected) == expected
        assert succeeds(self.pbs, call)["directives"] == []
        return able


@pytest.mark.parametrize("group", CASES)
def test_all_attributes_together(pbs, group):
    rows, subject = settable(pbs.flavor, group), Subject(pbs, group)
    subject.set(rows)
    pbs.restart()
    lasting = {row.name: subject.sample(row) for row in rows if row.restart != "lost" or row.name in MADE_TO_LAST}
    lasting = {name: value for name, value in lasting.items() if name not in REPORTS}
    assert subject.read(lasting) == lasting
    subject.set(rows)
    unset = subject.unset(rows)
    print(f"{pbs.flavor} {group}: {len(rows)} set, {len(lasting)} kept over a restart, {len(unset)} unset")


@pytest.mark.soak
@pytest.mark.parametrize("group", CASES)
def test_each_attribute_alone(pbs, group):
    subject = Subject(pbs, group)
    for row in settable(pbs.flavor, group):
        subject.set([row])
        subject.unset([row])


def test_no_settable_attribute_of_the_table_is_left_out(pbs):
    tried = {(row.object, row.base) for group in GROUPS + OLD_GROUPS for row in settable(pbs.flavor, group)}
    for kind in ("server", "queue", "node"):
        for name, columns in table.ROWS[kind].items():
            if pbs.flavor in columns and not columns[pbs.flavor].refusal and name not in SPECIAL | NEVER_ACCEPTED:
                assert (kind, name.partition(".")[0]) in tried


def test_an_attribute_that_names_a_node(torque):
    torque.qmgr("create node n1")
    converges(torque, server({"node_submit_exceptions": ["n1"]}))
    assert torque.state()["server"]["node_submit_exceptions"] == "n1"
    converges(torque, server({"node_submit_exceptions": None}))


def test_attributes_that_a_node_gets_when_it_is_created(openpbs):
    declared = {"Mom": "n2.lab.test", "Port": "25002", "resources_available.host": "two", "vnode_pool": "1"}
    declared["resources_available.aoe"] = "abc"
    converges(openpbs, nodes({"part": declared}))
    converges(openpbs, nodes({"part": {"current_aoe": "abc"}}))
    openpbs.restart()
    assert declared.items() <= openpbs.state()["node"]["part"].items()
    refused(openpbs, nodes({"part": {"Port": 15002}}), "Port")


def test_a_value_that_openpbs_does_not_accept_changes_nothing(openpbs):
    refused(openpbs, server({"comment": "x", "require_cred": "krb5"}), "require_cred")


def test_extra_resc_is_not_sent(torque):
    """Torque 6.1.3 refuses it, and may crash soon after."""
    guarded(torque, server({"extra_resc": "abc"}), "extra_resc")
