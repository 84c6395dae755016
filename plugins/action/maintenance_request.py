# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checks the request of a run of ``maintenance``, and writes it to the run's journal."""

import json
import os
from typing import Any, Dict, List, Optional

from ansible.errors import AnsibleError
from ansible.playbook.role.include import RoleInclude

from ..module_utils import hostlist
from ..module_utils.errors import Findings
from ..module_utils.phases import Json
from ..module_utils.roles import ROLES
from ..plugin_utils.cluster import transport
from ..plugin_utils.cluster.backends import backend
from ..plugin_utils.cluster.calls import Calls
from ..plugin_utils.cluster.journal import Journal
from ..plugin_utils.cluster.table import SCHEDULERS, SLURM, Scheduler
from ..plugin_utils.fleet.templating import Renderer
from ..plugin_utils.maintenance import request, runs

#: The roles whose hosts no campaign may reboot.
VITAL = ("slurmctld", "slurmdbd", "pbsserver")


class ActionModule(transport.Action):
    _requires_connection = False

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        self._variables, self._journal = task_vars or {}, Journal()
        self._findings = Findings(names={name: request.PREFIX + name for name in request.OPTIONS})
        self._groups = {name: list(self._variables["groups"].get(row.group, [])) for name, row in ROLES.items()}
        self._in_run = dict.fromkeys(self._variables["ansible_play_hosts_all"])
        nodes = [name for each in SCHEDULERS.values() for name in self._of_run(each.node)]
        given = self.variables_of([*nodes, self._variables["inventory_hostname"]][0], self._variables)
        settings = request.declare(self._rendered(given), self._findings)
        if settings["action"] in ("run", "retry"):
            settings.update(role=self._role(settings["role"], given), tasks=self._tasks(settings["tasks"], given))
        settings["clusters"] = [cluster for each in SCHEDULERS.values() for cluster in self._clusters(each, settings)]
        self._check_hosts(nodes, settings)
        others = sorted(self._in_run.keys() - set(nodes))
        settings.update(
            action="status" if self._task.check_mode else settings["action"],
            run=runs.own(),
            forks=self._variables["ansible_forks"],
            control_node=runs.boot_id(),
            bystanders=others[:1] or nodes,
            skipped=self._skipped(nodes),
            faults=[str(fault) for fault in self._findings.faults],
            **(self._for_upgrade() if settings["slurm_version"] and not self._findings.faults else {}),
        )
        self._journal.write("run", "settings", settings)
        return {"changed": False}

    def _of_run(self, role: str) -> List[str]:
        return [name for name in self._groups[role] if name in self._in_run]

    def _rendered(self, given: Json) -> Json:
        found = {name: Renderer(self._loader).value(name, given) for name in request.VARIABLES if name in given}
        for gap in (gap for value in found.values() for gap in value.gaps):
            self._findings.fault(gap.place, gap.reason)
        return {name: json.loads(value.text) for name, value in found.items()}

    def _directories(self, given: Json) -> List[str]:
        """The playbook's own directory is the collection's, and so of no use."""
        inventory = given.get("inventory_dir")
        return [os.getcwd(), *([inventory, os.path.dirname(inventory)] if inventory else [])]

    def _tasks(self, path: Optional[str], given: Json) -> str:
        if not path:
            return ""
        places = [os.path.join(each, os.path.expanduser(path)) for each in self._directories(given)]
        found = next(filter(os.path.isfile, places), "")
        try:
            tasks = self._loader.load_from_file(found) if found else None
        except AnsibleError as error:
            self._findings.fault("tasks", f"{found} is not valid YAML: {str(error).splitlines()[0]}")
            return found
        if not found:
            self._findings.fault("tasks", f"there is no {' and no '.join(dict.fromkeys(places))}")
        elif not (isinstance(tasks, list) and tasks and all(isinstance(t, dict) and "hosts" not in t for t in tasks)):
            self._findings.fault("tasks", f"{found} must be a list of tasks, and not a playbook")
        return found

    def _role(self, name: Optional[str], given: Json) -> str:
        places = [os.path.join(each, under, name or "") for each in self._directories(given) for under in ("roles", "")]
        own = [place for place in places if name and os.path.isdir(os.path.join(place, "tasks"))]
        if own or not name:
            return "".join(own[:1])
        try:
            RoleInclude.load(name, self._task.get_play(), loader=self._loader)
        except AnsibleError:
            self._findings.fault("role", f"there is no role {name} in a collection, in roles_path or in {places[0]}")
        return name

    def _calls(self, scheduler: Scheduler, host: str) -> Calls:
        return backend(scheduler).calls(self.variables_of(host, self._variables), self._loader)

    def _clusters(self, scheduler: Scheduler, settings: Json) -> List[Json]:
        hosts, controllers = self._of_run(scheduler.node), self._groups[scheduler.controller]
        if hosts and not controllers:
            self._findings.fault(
                "", f"The group {scheduler.controller} has no host, so {scheduler.title} cannot be asked"
            )
        if not (hosts and controllers):
            return []
        for name in controllers:
            self._journal.write(scheduler.name, name, {})
        samples = [self._calls(scheduler, name) for name in (controllers[0], hosts[0])]
        trial = samples[0].trial(samples, always=True) or {}
        # Slurm lets root run a job anywhere, with no account of the site's.
        user = settings["test_user"] or (trial["user"] if scheduler.apart else "")
        trial = {**trial, "account": trial.get("account") if user == trial["user"] and user else ""}
        cluster = {
            "scheduler": scheduler.name,
            "hosts": hosts,
            "trial": {**trial, "user": user, "timeout": settings["test_timeout"]},
        }
        return [{**cluster, "of": name} for name in (controllers if scheduler.apart else [""])]

    def _check_hosts(self, nodes: List[str], settings: Json) -> None:
        if not nodes:
            self._findings.fault("", "No host of this run is in the group slurmd or pbsmom. Check -i and --limit")
        elif settings["slurm_version"] and not self._of_run(SLURM.node):
            self._findings.fault("slurm_version", "no host of this run is in the group slurmd")
        if len(set(nodes)) < len(nodes):
            self._findings.fault("", "A host is in both slurmd and pbsmom, and a campaign would empty it for only one")

    def _skipped(self, nodes: List[str]) -> Dict[str, str]:
        here = {hostlist.short_name(os.uname().nodename), "localhost", "127.0.0.1"}
        skipped = {name: "is the machine that runs Ansible" for name in nodes if hostlist.short_name(name) in here}
        for role in VITAL:
            skipped.update((name, f"also runs {role}") for name in set(self._groups[role]).intersection(nodes))
        return skipped

    def _for_upgrade(self) -> Json:
        def conf(host: str) -> str:
            return str(self._calls(SLURM, host).to_ask()["conf"])

        hosts = [name for role in ("slurmdbd", "slurmctld", "slurm_login") for name in self._of_run(role)]
        groups = {role: self._groups[role] for role in SLURM.roles}
        return {
            "groups": groups,
            "confs": {name: conf(name) for name in hosts},
            "node_conf": conf(self._of_run("slurmd")[0]),
        }
