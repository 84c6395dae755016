# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Ansible's base classes have no annotations, and mypy takes their methods for ours.
# mypy: disable-error-code="no-untyped-call"

DOCUMENTATION = r"""
name: oar_job
short_description: The hosts of a running OAR job
version_added: 1.0.0
description:
  - Makes an inventory of the hosts of one OAR job, in natural order. It reads a YAML file of any name that ends in
    C(.yml) or C(.yaml).
  - With neither O(job_id) nor O(file), it reads E(OAR_RESOURCE_PROPERTIES_FILE) inside a job, and elsewhere asks
    C(oarstat) about the job in E(OAR_JOB_ID).
  - The groups are C(oar_job) (all the hosts), C(oar_first) (the first) and C(oar_others) (the rest).
  - Each host has C(oar_cores) (how many resources the job holds there), C(oar_cpusets) (a list), C(oar_properties)
    (each property's distinct values, as a list), C(oar_NAME) for each property (the same values joined by commas) and,
    unless O(file) is given, C(oar_job_id). Values are text, and are never templated.
  - A job that is finished, waiting or unknown ends the Ansible command with an error and exit status 1, as does any
    other failure to find the hosts. Nothing is cached.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: ansible.builtin.constructed
options:
  plugin:
    description: Marks the file as one for this plugin.
    type: str
    required: true
    choices: [batchyard.hpc.oar_job]
  job_id:
    description: The job to ask C(oarstat) about. It excludes O(file).
    type: raw
    vars:
      - name: oar_job_id
  file:
    description:
      - A resource properties file, or saved output of C(oarstat -j ID -p). A relative path starts at the directory of
        the inventory file.
      - A file names no job, so nothing checks that the job still runs.
    type: str
  wait:
    description: Seconds to wait for a job that has not started yet. With V(0), such a job is an error at once.
    type: int
    default: 0
    vars:
      - name: oar_wait
  oarstat:
    description:
      - The command to ask, split into words as a shell would. V(ssh frontend oarstat) asks from another machine.
    type: str
    default: oarstat
  timeout:
    description: Seconds that one call of O(oarstat) may take.
    type: int
    default: 60
  host_property:
    description: The property that holds a host's name. It is C(NODE_FILE_DB_FIELD) in C(oar.conf).
    type: str
    default: network_address
  group_prefix:
    description: What the names of the three groups start with. Change it to hold two jobs in one inventory.
    type: str
    default: oar
seealso:
  - plugin: batchyard.hpc.oar_resources
    plugin_type: filter
"""

EXAMPLES = r"""
---
# The job that this runs in, or the one in $OAR_JOB_ID or `-e oar_job_id=42`
plugin: batchyard.hpc.oar_job

---
# A job that may take ten minutes to start, with groups of your own
plugin: batchyard.hpc.oar_job
job_id: 42
wait: 600
compose:
  ansible_user: "'root'"
groups:
  big_memory: oar_mem | int >= 256
keyed_groups:
  - key: oar_properties.gpu_model
    prefix: gpu
"""

import io
import os
from typing import Any, Dict, Iterable, Optional

from ansible.errors import AnsibleError, AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils.errors import Findings, HpcError, suggestion
from ..module_utils.oar import hosts, oarstat, resources, source

Hosts = Dict[str, Dict[str, Any]]


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "batchyard.hpc.oar_job"
    inventory: Any
    _vars: Dict[str, Any]

    def verify_file(self, path: str) -> bool:
        return path.endswith((".yml", ".yaml")) and super().verify_file(path)

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        config = loader.load_from_file(path)
        if not isinstance(config, dict) or config.get("plugin") != self.NAME:
            raise AnsibleParserError(f"{path} does not say `plugin: {self.NAME}`")
        try:
            self._check_options(self._read_config_data(path))
            self._add(self._find_hosts(os.path.dirname(path)))
        except (AnsibleError, HpcError) as error:
            # Ansible turns any exception into a warning, runs the play on no hosts, and reports success.
            self.display.error(f"{path}: {error}", wrap_text=False)
            raise SystemExit(1) from None

    def _check_options(self, config: Dict[str, Any]) -> None:
        """A misspelt or overruled job_id must not quietly give the hosts of another job."""
        findings = Findings()
        known = self.get_options()
        for name in config:
            if name not in known:
                findings.fault(str(name), f"no such option{suggestion(str(name), known)}")
        for name, least in (("wait", 0), ("timeout", 1)):
            if not least <= known[name] <= 1_000_000:
                findings.fault(name, f"expected {least} to 1000000 seconds, got {known[name]}")
        asked = self._vars.get("oar_job_id")
        if asked and str(asked) != str(known["job_id"]):
            findings.fault("job_id", f"this file says {known['job_id']}, but oar_job_id is {asked}; give only one")
        findings.refuse_if_faulty()

    def _find_hosts(self, directory: str) -> Hosts:
        chosen = source.choose(self.get_option("job_id"), self.get_option("file"), os.environ)
        if isinstance(chosen, source.File):
            found = self._from_file(os.path.join(directory, os.path.expanduser(chosen.path)), chosen.job_id)
        else:
            found = self._from_oarstat(chosen.job_id)
        known_id = {} if chosen.job_id is None else {"oar_job_id": chosen.job_id}
        return {host: {**variables, **known_id} for host, variables in found.items()}

    def _from_file(self, path: str, job_id: Optional[int]) -> Hosts:
        try:
            with open(path, encoding="utf-8", errors="replace", newline="\n") as stream:
                return self._hosts_in(resources.lines_of(stream), path)
        except OSError as error:
            hint = "" if job_id is None else f"; OAR removes it when job {job_id} ends"
            raise HpcError(f"cannot read {path}: {error.strerror}{hint}") from None

    def _from_oarstat(self, job_id: int) -> Hosts:
        job = oarstat.Job(job_id, self.get_option("oarstat"), self.get_option("timeout"))
        job.wait_until_running(self.get_option("wait"), lambda news: self.display.display(news, stderr=True))
        return self._hosts_in(io.StringIO(job.properties()), f"the resources of job {job_id}")

    def _hosts_in(self, lines: Iterable[str], place: str) -> Hosts:
        try:
            return hosts.variables_by_host(lines, self.get_option("host_property"))
        except HpcError as error:
            raise HpcError(f"{place}: {error}") from None

    def _add(self, found: Hosts) -> None:
        prefix = self.get_option("group_prefix")
        everyone, first, others = (
            self.inventory.add_group(self._sanitize_group_name(f"{prefix}_{name}"))
            for name in ("job", "first", "others")
        )
        strict = self.get_option("strict")
        for position, (host, plain) in enumerate(found.items()):
            self.inventory.add_host(host, everyone)
            self.inventory.add_host(host, others if position else first)
            # Before ansible-core 2.19, text is a template unless it is marked.
            variables = {name: wrap_var(value) for name, value in plain.items()}
            for name, value in variables.items():
                self.inventory.set_variable(host, name, value)
            self._set_composite_vars(self.get_option("compose"), variables, host, strict)
            self._add_host_to_composed_groups(self.get_option("groups"), variables, host, strict)
            self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, host, strict)
