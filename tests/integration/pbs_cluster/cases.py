"""Changes to a working cluster. Each has the flavours that it is for, its variables, and words of the summary."""

from typing import NamedTuple

from tests.hosts.pbs_cluster import ACCEPT, OPEN

T, OP, BOTH = ("torque",), ("openpbs",), ("torque", "openpbs")
REFUSED, UNDONE = "Refused. Nothing has changed.", "The change failed and is undone."
PASSING_FILTER = "#!/bin/sh\nexec cat\n"


class Case(NamedTuple):
    flavors: tuple
    change: dict
    said: tuple = ()


def server(**attributes):
    return {"pbsserver_attributes": attributes}


def queue(name, **attributes):
    return {"pbsserver_queues": {name: {"attributes": attributes}}}


def mom(**config):
    return {"pbsmom_config": config}


def hook(name, **entry):
    return {"pbsserver_hooks": {name: entry}}


def sched(**config):
    return {"pbsserver_sched_config": config}


RAISES = "import pbs\nimport no_such_module\n"
HOLDS = 'import pbs\npbs.event().job.Hold_Types = pbs.hold_types("s")\npbs.event().accept()\n'
LATE = {**queue("new", **OPEN), **server(default_queue="new"), "pbsserver_nodes": {"no-such-host": {}}}
WRONG = {
    "misspelt default queue": Case(BOTH, server(default_queue="bacth"), (REFUSED, "did you mean batch")),
    "users shut out": Case(BOTH, queue("batch", acl_user_enable=True, acl_users="root"), (UNDONE, "turned away")),
    "submit host shut out": Case(OP, server(flatuid=False), (UNDONE, "login1", "flatuid")),
    "submit host dropped": Case(T, server(submit_hosts=["n2"]), (UNDONE, "login1", "submit_hosts")),
    "second name of a node": Case(BOTH, {"pbsserver_nodes": {"n1.lab.test": {}}}, (REFUSED, "one host")),
    "used queue to route": Case(
        BOTH, queue("batch", queue_type="route", route_destinations="a@b"), (REFUSED, "has run jobs")
    ),
    "late failure": Case(BOTH, LATE, (UNDONE, "no-such-host")),
    "cores in a node limit": Case(T, queue("batch", resources_max={"nodes": "2:ppn=8"}), (REFUSED, "procct")),
    "resource of the formula": Case(
        OP,
        {**server(job_sort_formula="prio+ncpus"), "pbsserver_resources": {"prio": {"state": "absent"}}},
        (REFUSED, "prio"),
    ),
    "misspelt qsub default": Case(OP, server(default_qsub_arguments="-l walltim=60"), (REFUSED, "mean walltime")),
    "misspelt MoM setting": Case(BOTH, mom(prologalram=5), (REFUSED, "did you mean prologalarm")),
    "word for a number": Case(BOTH, mom(prologalarm="soon"), (REFUSED, "a whole number")),
    "missing tmpdir": Case(BOTH, mom(tmpdir="/no/such"), (REFUSED, "/no/such")),
    "setting that ends the MoM": Case(OP, mom(frobnicate=1), (REFUSED, "pbs_mom would end")),
    "setting that the MoM ignores": Case(T, mom(frobnicate=1), (UNDONE, "frobnicate not found")),
    "line that is cut": Case(T, mom(usecp=[f"*:/{'a' * 120} /a"]), (REFUSED, "118")),
    "output sent astray": Case(T, mom(usecp=["*:/home /nowhere"]), (UNDONE, "output did not come back")),
    "server that does not resolve": Case(BOTH, {"pbsmom_server": "psb1"}, (REFUSED, "psb1 does not resolve")),
    "prologue with a syntax error": Case(BOTH, {"pbsmom_prologue": "#!/bin/sh\nif\n"}, (REFUSED, "syntax error")),
    "prologue with no interpreter": Case(BOTH, {"pbsmom_prologue": "#!/bin/nosh\n"}, (REFUSED, "/bin/nosh")),
    "prologue that ends jobs": Case(BOTH, {"pbsmom_prologue": "#!/bin/sh\nexit 1\n"}, (UNDONE, "status -2")),
    "prologue that requeues jobs": Case(BOTH, {"pbsmom_prologue": "#!/bin/sh\nexit 2\n"}, (UNDONE, "sent it back")),
    "client of no server": Case(BOTH, {"pbsclient_server": "n2"}, (UNDONE, "login1", "does not answer")),
    "filter that rejects": Case(T, {"pbsclient_submitfilter": "#!/bin/sh\nexit 1\n"}, (UNDONE, "rejected")),
    "server's filter that rejects": Case(T, {"pbsserver_submitfilter": "#!/bin/sh\nexit 1\n"}, (UNDONE, "rejected")),
    "hook on Torque": Case(T, hook("rules", content=ACCEPT), (REFUSED, "pbsserver_hooks: Torque has no hooks")),
    "sched on Torque": Case(T, {"pbsserver_sched": {"preempt_order": "R"}}, (REFUSED, "Torque has no sched")),
    "hook with a syntax error": Case(OP, hook("rules", content="def f(:\n"), (REFUSED, "line 1")),
    "hook that stops qsub": Case(OP, hook("rules", content=RAISES), (UNDONE, "turned away")),
    "hook that holds jobs": Case(OP, hook("rules", content=HOLDS), (UNDONE, "was held")),
    "hook that fails on the node": Case(OP, hook("begin", content=RAISES), (UNDONE, "trial job failed")),
    "hook that closes nodes": Case(
        OP,
        hook("new", events="execjob_begin", order=3, content=RAISES, fail_action="offline_vnodes"),
        (UNDONE, "opened n1"),
    ),
    "hook config that is no JSON": Case(OP, hook("begin", config='{"a": }'), (REFUSED, "no valid JSON")),
    "hooks in no order": Case(OP, hook("tie", events="queuejob", content=ACCEPT), (REFUSED, "its own order")),
    "misspelt scheduler setting": Case(OP, sched(fairshare=True), (REFUSED, "did you mean fair_share")),
    "sort by no resource": Case(OP, sched(job_sort_key="ngpu HIGH"), (REFUSED, "did you mean ngpus")),
    "fair share with no shares": Case(
        OP, sched(fair_share=True, fairshare_enforce_no_shares=True), (UNDONE, "Can Never Run")
    ),
    "no such preemption": Case(OP, {"pbsserver_sched": {"preempt_order": "XYZ"}}, (UNDONE, "preempt_order")),
}

TARGETS = {"resources_default.preempt_targets": "QUEUE=low"}
#: Each builds on those before it.
RIGHT = {
    "environment": Case(BOTH, {"pbsserver_env": {"PATH": "/bin:/usr/bin", "TZ": "UTC"}}, ("Restarted",)),
    "new queue": Case(BOTH, queue("long", **OPEN, resources_max={"walltime": "48:00:00"})),
    "server attribute": Case(BOTH, server(query_other_jobs=True, comment="the main cluster")),
    "queues that name each other": Case(
        OP, {"pbsserver_queues": {"express": {"attributes": {**OPEN, **TARGETS}}, "low": {"attributes": OPEN}}}
    ),
    "more cores": Case(T, {"pbsserver_nodes": {"n1": {"attributes": {"np": 6}}}}),
    "MoM setting": Case(BOTH, mom(prologalarm=60, restricted="*.lab.test")),
    "one more usecp": Case(BOTH, mom(usecp=["*:/home /home", "*:/data /data"])),
    "one usecp less, by HUP": Case(T, mom(usecp=["*:/home /home"])),
    "one usecp less, by restart": Case(OP, mom(usecp=["*:/home /home"]), ("Pending", "n1", "exit status")),
    "prologue": Case(BOTH, {"pbsmom_prologue": "#!/bin/sh\r\ntrue\r\n"}, ("before any other node",)),
    "epilogue": Case(BOTH, {"pbsmom_epilogue": "#!/bin/sh\ntrue\n"}),
    "no epilogue": Case(BOTH, {"pbsmom_epilogue": "", "pbsmom_absent_scripts": ["epilogue"]}),
    "filter on the submit host": Case(T, {"pbsclient_submitfilter": PASSING_FILTER}),
    "filter on the server": Case(T, {"pbsserver_submitfilter": PASSING_FILTER}),
    "new hook": Case(OP, hook("end", events="execjob_end", content=ACCEPT, alarm=10)),
    "other hook": Case(OP, hook("begin", content=f"# checked\n{ACCEPT}", fail_action="offline_vnodes", order=5)),
    "no hook": Case(OP, hook("end", state="absent")),
    "scheduler setting": Case(OP, sched(by_queue=False, node_sort_key="ncpus HIGH unused")),
    "sched attribute": Case(OP, {"pbsserver_sched": {"sched_cycle_length": 600, "preempt_order": None}}),
    "new resource": Case(OP, {"pbsserver_resources": {"scratch": {"type": "size", "flag": "nh"}}}, ("sched_config",)),
}
