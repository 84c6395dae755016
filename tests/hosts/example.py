"""The example inventory, copied as a user would copy it and pointed at a lab."""

import base64
import json
import os
import shutil

import yaml

from tests.hosts.controller import playbook
from tests.hosts.lab import REPOSITORY


class Site:
    """``directory`` is the user's own inventory directory, and ``groups`` maps a group to the lab's hosts in it."""

    def __init__(self, lab, directory, groups, collection=REPOSITORY):
        self.lab, self.directory, self.groups = lab, directory, groups
        shutil.copytree(collection / "playbooks/inventory", directory)
        self.munge_key = base64.b64encode(os.urandom(128)).decode()
        self.variables = yaml.safe_load((directory / "group_vars/all.yml").read_text())

    def run(self, *options, play="batchyard.hpc.site", env=None, **settings):
        inventory = self.lab.inventory(self.groups)
        for group in ("slurmctld", "slurmd", "pbsserver", "amd_gpu"):
            inventory["all"]["children"].setdefault(group, {})
        (self.directory / "hosts.yml").write_text(json.dumps(inventory))
        (self.directory / "group_vars/all.yml").write_text(yaml.safe_dump(self.variables, sort_keys=False))
        env = {"MUNGE_KEY": self.munge_key, **(env or {})}
        return playbook(play, [self.directory / "hosts.yml"], *options, env=env, **settings)
