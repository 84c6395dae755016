"""The collection as it was at the commit that fixed format version 1."""

import subprocess

from tests.hosts.lab import REPOSITORY

COMMIT = "c7f3a21f21f87f45f1d7ae6c21047f32fada713e"


def unpack(parent):
    directory = parent / "ansible_collections/batchyard/hpc"
    directory.mkdir(parents=True)
    # Under sudo, the checkout belongs to another user.
    git = ["git", "-c", f"safe.directory={REPOSITORY}", "-C", REPOSITORY]
    parts = ("galaxy.yml", "meta", "playbooks", "plugins", "roles")
    archive = subprocess.run([*git, "archive", COMMIT, *parts], capture_output=True, check=False)
    assert archive.returncode == 0, f"a shallow clone needs `git fetch --unshallow`: {archive.stderr.decode()}"
    subprocess.run(["tar", "-x", "-C", directory], input=archive.stdout, check=True)
    return directory


def only_from(collection):
    """The environment in which Ansible finds no other copy."""
    return {"ANSIBLE_COLLECTIONS_PATH": str(collection.parents[2]), "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false"}
