"""Boot or remove the hosts of a molecule scenario. Usage: python -m tests.hosts.scenario create|destroy."""

import json
import os
import sys
from pathlib import Path

import yaml

from tests.hosts.images import Image
from tests.hosts.lab import Lab


def molecule_pid():
    """The molecule that runs us. Its lab goes when it does, Ctrl-C included."""
    pid = os.getppid()
    while pid > 1:
        if Path(f"/proc/{pid}/comm").read_text() == "molecule\n":
            # `molecule create` and `molecule converge` leave their hosts for a later `molecule destroy`.
            return pid if "test" in Path(f"/proc/{pid}/cmdline").read_text().split("\0") else 0
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return 0


def create(description, record, inventory):
    lab = Lab.create(owner=molecule_pid())
    record.write_text(str(lab.directory))
    groups = {}
    try:
        for name, host in description["hosts"].items():
            packages = {key: tuple(host.get(key, ())) for key in ("installed", "available")}
            booted = lab.boot(name, Image(**packages, setup=host.get("setup", "")))
            lab.add_names(booted.address, host.get("aliases", ()))
            for group in host["groups"]:
                groups.setdefault(group, []).append(name)
    except BaseException:
        lab.close()
        raise
    inventory.write_text(json.dumps(lab.inventory(groups)))


def destroy(record, inventory):
    if record.exists() and Path(record.read_text()).exists():
        Lab(record.read_text()).close()
    record.unlink(missing_ok=True)
    inventory.unlink(missing_ok=True)


def main(action):
    state = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"])
    record, inventory = state / "lab", state / "inventory" / "lab.yml"
    destroy(record, inventory)
    if action == "create":
        description = Path(os.environ["MOLECULE_SCENARIO_DIRECTORY"], "lab.yml")
        create(yaml.safe_load(description.read_text()), record, inventory)


if __name__ == "__main__":
    main(sys.argv[1])
