"""What AWX does to run a job, without AWX: the loader's calls are recorded, and launched through ansible-runner.

$BATCHYARD_ANSIBLE_BIN names the commands of the ansible-core to use.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import ansible_runner
import jinja2
import yaml

from tests.hosts.controller import playbook
from tests.hosts.lab import REPOSITORY

CORE_BIN = Path(os.environ.get("BATCHYARD_ANSIBLE_BIN") or Path(sys.executable).parent)
PARAMETERS = yaml.safe_load((REPOSITORY / "tests/data/awx/parameters.yml").read_text())
SETTINGS = {"batchyard_awx_scm_url": "https://git.example.org/hpc.git", "batchyard_awx_credentials": ["Cluster ssh"]}
MUNGE_CREDENTIAL = "Our munge key"
#: The collection is installed beside these ansible-cores, and is not in AWX's image.
NOT_INSTALLED = {"ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false"}


def load(directory, **settings):
    """Run the loader as the docs say, with awx.awx in the user's home. Return its calls as (module, arguments)."""
    plugins = directory / ".ansible/collections/ansible_collections/awx/awx/plugins/action"
    plugins.mkdir(parents=True)
    for module in PARAMETERS:
        shutil.copy(REPOSITORY / "tests/standins/awx/recorder.py", plugins / f"{module}.py")
    env = {"HOME": str(directory), "AWX_CALLS": str(directory / "calls")}
    playbook("extensions/awx/load.yml", [], variables=SETTINGS | settings, env=env, cwd=REPOSITORY, bin_dir=CORE_BIN)
    return [json.loads(line) for line in (directory / "calls").read_text().splitlines()]


def unsafe_yaml(variables):
    """The form in which AWX writes text that it does not trust: keys and values quoted, and tagged !unsafe."""

    class Dumper(yaml.SafeDumper):
        pass

    Dumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("!unsafe", text))
    return yaml.dump(variables, Dumper=Dumper) if variables else ""


def accepted(questions, answers):
    """The survey's defaults and the answers, which must be ones that AWX lets through."""
    by_variable = {question["variable"]: question for question in questions}
    for variable, answer in answers.items():
        question = by_variable[variable]
        assert isinstance(answer, str)
        assert answer in question.get("choices", [answer])
        assert question.get("min", 0) <= len(answer) <= question.get("max", len(answer))
    result = {name: question["default"] for name, question in by_variable.items() if "default" in question} | answers
    assert all(name in result for name, question in by_variable.items() if question["required"])
    return result


@dataclass
class Job:
    output: str
    changed: bool
    artifacts: dict


class Awx:
    """``project`` is a copy of the repository, whose inventory a test may edit before ``sync()``."""

    def __init__(self, directory, munge_key):
        self.directory, self.munge_key, self.project = directory, munge_key, directory / "project"
        self.jobs = itertools.count(1)
        for name in (".dev", "meta", "playbooks", "plugins", "roles"):
            shutil.copytree(REPOSITORY / name, self.project / name, symlinks=True)
        shutil.copy(REPOSITORY / "ansible.cfg", self.project)
        calls = load(directory / "home", batchyard_awx_munge_credential=MUNGE_CREDENTIAL)
        self.templates = {args["name"]: args for module, args in calls if module == "job_template"}
        self.injectors = dict(calls)["credential_type"]["injectors"]
        self.inventory_file = self.project / dict(calls)["inventory_source"]["source_path"]

    def sync(self, inventory):
        """Commit the hosts, and import them with their variables as AWX does."""
        self.inventory_file.write_text(json.dumps(inventory))
        argv = [CORE_BIN / "ansible-inventory", "--list", "--export", "-i", self.inventory_file]
        done = subprocess.run(argv, input="", capture_output=True, text=True, cwd=self.project, check=True)
        self.inventory = json.loads(done.stdout)
        self.inventory["_meta"].pop("profile", None)

    def launch(self, name, fails=False, check=False, limit=None, part=(1, 1), **answers):
        """Run a job template. ``part`` is the number of a slice, and how many there are."""
        template = self.templates[f"HPC: {name}"]
        assert template["ask_job_type_on_launch"] or not check
        assert template["ask_limit_on_launch"] or not limit
        assert template["ask_job_slice_count_on_launch"] or part == (1, 1)
        job = next(self.jobs)
        self._write_inventory(*part)
        trusted = yaml.safe_dump(template["extra_vars"]).replace("/runner/", f"{self.directory}/")
        untrusted = accepted(template["survey_spec"]["spec"], answers) | {"awx_job_id": job}
        self._write("env/extravars", trusted + unsafe_yaml(untrusted))
        options = ["--diff"] * template["diff_mode"] + ["--check"] * check
        if MUNGE_CREDENTIAL in template["credentials"]:
            injected = self.injectors["extra_vars"]
            values = {key: jinja2.Template(text).render(key=self.munge_key) for key, text in injected.items()}
            options += ["-e", f"@{self._write('env/credential', unsafe_yaml(values))}"]
        path = f"{CORE_BIN}:{os.environ['PATH']}"
        run = ansible_runner.run(
            private_data_dir=str(self.directory),
            ident=job,
            playbook=template["playbook"],
            limit=limit,
            cmdline=" ".join(options),
            envvars={"PATH": path, "ANSIBLE_NOCOLOR": "1", **NOT_INSTALLED},
            suppress_env_files=True,
            quiet=True,
            # Without one, ansible-runner takes over Ctrl-C and SIGTERM for the rest of the process.
            cancel_callback=lambda: False,
        )
        with run.stdout as stream:
            output = stream.read()
        assert run.status == ("failed" if fails else "successful"), output
        events = list(run.events)
        assert self.munge_key not in json.dumps(events)
        (stats,) = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
        return Job(output, bool(stats["changed"]), stats["artifact_data"])

    def _write_inventory(self, number, count):
        """A script, with nothing beside it. A slice has every Nth host, and its groups know no other."""
        variables = self.inventory["_meta"]["hostvars"]
        hosts = sorted(variables)[number - 1 :: count]
        data = {"_meta": {"hostvars": {host: variables[host] for host in hosts}}}
        for name, group in self.inventory.items():
            if name != "_meta":
                data[name] = group | {"hosts": [host for host in group.get("hosts", []) if host in hosts]}
        self._write("inventory/hosts", f"#!{sys.executable}\nprint({json.dumps(data)!r})\n").chmod(0o700)

    def _write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path
