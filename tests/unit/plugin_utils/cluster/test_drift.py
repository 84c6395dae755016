import pytest

from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster import drift, previews
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.slurm_cluster import SlurmCluster
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.survey import Survey
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet.messages import fold

REACHED = {previews.CONTACT: {"ping": "pong", "changed": False}}
ROLE = "amd_k8s_device_plugin"


def report_of(hosts):
    return drift.report(Survey([], {name: previews.answer([ROLE], each) for name, each in hosts.items()}))


def table(report):
    return drift.lines(report)[:-1]


def changed(*changes):
    return {**REACHED, f"__{ROLE}_service": {"changed": True, "changes": list(changes)}}


def refusal(**result):
    return {**REACHED, f"{previews.FAILURE}{ROLE}": {"failed": True, **result}}


@pytest.mark.parametrize(
    ("hosts", "folded"),
    [
        ("n10 head n2 n1", "head,n[1-2,10]"),
        ("n02.a.org n01.a.org n01.b.org", "n[01-02].a.org,n01.b.org"),
        ("10.0.0.2 10.0.0.1", "10.0.0.[1-2]"),
    ],
)
def test_hosts_fold(hosts, folded):
    assert fold(hosts.split()) == folded


def test_hosts_that_differ_alike_share_a_line():
    hosts = {f"n{number:03}": changed("20-gpu differs") for number in range(1, 341)}
    hosts.update(n007=changed("20-gpu differs", "slurmd is not running"), n341=REACHED)
    report = report_of(hosts)
    assert table(report) == ["Drifted:", "  n[001-340]: 20-gpu differs", "  n007:       slurmd is not running"]
    assert drift.summary(report) == "341 hosts: 1 clean, 340 drifted, 0 refused, 0 unreachable."


def test_the_table_is_cut_short_and_the_report_is_not():
    report = report_of({"n1": changed(*(f"{number} differs" for number in range(100)))})
    assert (len(report["drifted"]), len(table(report))) == (100, drift.TABLE_ROWS + 2)
    assert table(report)[-1] == "  and 60 more, which drift_json lists"


def test_a_host_lost_on_the_way_is_unreachable_and_not_refusing():
    def lost(address):
        message = f"Failed to connect to the host via ssh: ssh: connect to host {address} port 22: No route to host\r\n"
        return {**refusal(msg="it follows"), f"__{ROLE}_driver": {"unreachable": True, "msg": message}}

    report = report_of({"n1": lost("192.0.2.1"), "n2": lost("192.0.2.2")})
    assert table(report) == ["Unreachable:", "  n[1-2]: No route to host"]


def test_a_change_by_one_of_ansibles_modules_counts_and_a_sites_variable_does_not():
    results = {"__amd_k8s_device_plugin_copied": {"changed": True, "dest": "/opt/plugin"}, "mine": {"changed": True}}
    assert table(report_of({"gpu1": {**REACHED, **results}})) == ["Drifted:", "  gpu1: /opt/plugin differs"]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("{'Pass': 'hunter2', 'A': '{{ b }}'}: 'b' is undefined", "'b' is undefined"),
        ("in '{{ 'hunter2' | int(x) }}': bad", "a template fails; batchyard.hpc.validate names its variable"),
        ("403 from https://me:hunter2@example.org/a?token=hunter2 \x1b[0m", "403 from https://example.org/a ?[0m"),
    ],
)
def test_a_refusal_is_one_line_with_no_secret(message, shown):
    assert [row["what"] for row in report_of({"n1": refusal(msg=message)})["refused"]] == [shown]


def test_what_the_daemons_run_on_is_drift_though_no_file_differs():
    def node(name, stale=(), **more):
        return {"roles": ["slurmd"], "parts": {"slurmd": {"facts": {"node": name, "stale": list(stale)}}}, **more}

    state = {"invalid": ["a"], "out": {"a": "inval (Low RealMemory)", "d": "drain (new fan)"}}
    hosts = {"n1": node("a", state=state), "n2": node("b", ["an old slurm.conf"]), "n3": node("c", point={"notes": {}})}
    assert table(drift.report(Survey([SlurmCluster({**hosts, "n4": node("d")}, {})], {})))[1:] == [
        "  n1: the node is inval (Low RealMemory)",
        "  n2: an old slurm.conf",
        "  n3: a run's change here was never proven",
    ]
