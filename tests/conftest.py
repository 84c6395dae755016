import itertools

import pytest
from ansible.plugins.loader import init_plugin_loader
from hypothesis import settings

from tests.hosts.lab import Lab

RUNTIME = "ansible_collections.batchyard.hpc.plugins.module_utils.runtime"
RUNS = itertools.count()

# Ansible finds no plugin in a collection that Python imported first, and pytest reads conftest files before
# pytest-ansible installs Ansible's loader. So this file installs it, and imports nothing of the collection above.
init_plugin_loader()

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_run_directory(tmp_path_factory, monkeypatch):
    """Keep the lock and the markers of code that runs in the test process off this machine's /run."""
    directory = str(tmp_path_factory.getbasetemp() / f"run-{next(RUNS)}")
    monkeypatch.setattr(f"{RUNTIME}._directory", lambda: directory)


@pytest.fixture(scope="module")
def lab():
    """An empty lab, shared by the tests of one file. Mark such files with ``hosts``."""
    with Lab.create() as created:
        yield created
