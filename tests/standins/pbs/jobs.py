"""Jobs on the server: submitting them, choosing their nodes, and what their MoMs report."""

import os
import re
import time
from types import SimpleNamespace

from . import hooks, values
from .errors import Said

#: A MoM that has not asked for work for this long is down.
SILENCE_SECONDS = 8
#: OpenPBS then holds a job. Torque goes on for ever.
MOST_STARTS = 21


def submit(server, options, script, user, host):
    name = options.get("-q") or server.settings.get("default_queue")
    if not name:
        raise Said(*server.no_queue)
    _admit(server, name, user, host)
    seen = SimpleNamespace(Hold_Types="u" if "-h" in options else "n")
    stopped = hooks.run(server.objects["hook"], "queuejob", seen)
    if stopped:
        crash = f"request rejected as filter hook '{stopped[0]}' encountered an exception. Please inform Admin"
        raise Said(stopped[1] or crash)
    job_id, request = server.submit(name), options.get("-l", "")
    hosts = re.findall(r"host=([\w.-]+)", request) or "".join(re.findall(r"nodes=([\w.+-]+)", request)).split("+")
    state = "H" if seen.Hold_Types != "n" else "W" if "-a" in options else "Q"
    server.jobs[job_id].update(id=job_id, user=user, script=script, output=options.get("-o"), request=request, runs=0)
    server.jobs[job_id].update(name=options.get("-N", "STDIN"), state=state, holds=seen.Hold_Types)
    server.jobs[job_id].update(hosts=[each for each in hosts if each], comment="")
    return job_id


def _admit(server, name, user, host):
    queue = server.objects["queue"].get(name, {})
    if server.flavor == "torque":
        admitted = host in [each.partition(".")[0] for each in values.members(server.settings.get("submit_hosts", ""))]
        refusal = Said(
            f"submit error (Bad UID for job execution MSG=ruserok failed validating {user}/{user} from {host})", 177
        )
    else:
        admitted, refusal = server.settings.get("flatuid") == "True", Said("Bad UID for job execution", 175)
    if host != server.host and not admitted:
        raise refusal
    if queue.get("acl_user_enable") == "True" and user not in values.members(queue.get("acl_users", "")):
        raise Said(server.user_refused.format(f"{user}@{server.own_names[1]}", name), 159)


def listed(server, job):
    counter = "start_count" if server.flavor == "torque" else "run_count"
    pairs = {"Job_Name": job["name"], "job_state": job["state"], "queue": job["queue"], "Hold_Types": job["holds"]}
    pairs.update({counter: job["runs"], "comment": job["comment"], "Exit_status": job.get("status", "")})
    pairs["exec_host"] = "+".join(f"{host}/0" for host in job["hosts"] if "node" in job)
    pairs.update((f"Resource_List.{key}", value) for key, value in re.findall(r"(\w+)=(\S+)", job["request"]))
    return [pair for pair in pairs.items() if pair[1] != ""]


def start(server, job, nodes):
    job.update(state="R", node=nodes[0], hosts=nodes, runs=job["runs"] + 1, is_sent=False)
    server.objects["queue"][job["queue"]].setdefault("resources_assigned.nodect", "0")


def schedule(server, policy):
    """``policy`` is the text of the sched_config that the scheduler has read."""
    is_on = [re.search(rf"(?mi)^{key}:\s*(?!false)\S", policy) for key in ("fair_share", "fairshare_enforce_no_shares")]
    for job in server.jobs.values():
        free = [name for name, node in server.objects["node"].items() if node["state"] == "free"]
        if job["state"] != "Q" or server.objects["queue"][job["queue"]].get("started") != "True":
            continue
        if all(is_on):
            job["comment"] = "Can Never Run: Job has zero shares for fairshare"
        elif free and set(job["hosts"]) <= set(free):
            start(server, job, job["hosts"] or free[:1])


def hear(server, host, reports):
    """A MoM asks for work. Returns the jobs that it is to start, and the hooks."""
    node = server.objects["node"].get(host)
    if node is None:
        return [], {}
    server.heard[host] = time.monotonic()
    node["state"] = "offline" if "offline" in node["state"] else "free"
    for report in reports:
        if report["id"] in server.jobs:
            _take_report(server, server.jobs[report["id"]], node, report)
    if server.sent.get(host) != repr(server.objects["hook"]):
        server.sent[host] = repr(server.objects["hook"])
        server.log.append(f"Req;Server@{server.host};successfully sent hook file to {server.resolve(host)}:15002")
    due = [job for job in server.jobs.values() if job.get("node") == host and not job["is_sent"]]
    for job in due:
        job["is_sent"] = True
    return due, server.objects["hook"]


def _take_report(server, job, node, report):
    if "closed_by" in report:
        node.update(state="offline", comment=f"offlined by hook '{report['closed_by']}' due to hook error")
    if report["status"] is None:
        del job["node"]
        job["state"] = "Q"
        if job["runs"] >= MOST_STARTS and server.flavor == "openpbs":
            job.update(state="H", holds="s", comment="job held, too many failed attempts to run")
        return
    job.update(state="C" if server.flavor == "torque" else "F", status=str(report["status"]))
    server.history[job["id"]] = server.jobs.pop(job["id"])
    server.log.append(f"Job;{job['id']};Exit_status={report['status']}")
    # The server's disk stands in for the file system that all hosts share.
    if report.get("path", "/dev/null") != "/dev/null" and os.path.isdir(os.path.dirname(report["path"])):
        with open(report["path"], "w") as handle:
            handle.write(report["output"])


def miss_the_silent(server):
    for host in [host for host, moment in server.heard.items() if time.monotonic() - moment > SILENCE_SECONDS]:
        del server.heard[host]
        node = server.objects["node"].get(host, {"state": ""})
        node["state"] = "down,offline" if "offline" in node["state"] else "down"
