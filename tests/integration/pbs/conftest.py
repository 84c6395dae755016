"""Each test runs on a stand-in of each flavour or, if $BATCHYARD_INVENTORY names real servers, on those."""

import pytest

from tests.hosts import pbs as servers

NAMED = servers.named_servers()
FLAVOR_OF = {name: host["pbs_tests_flavor"] for name, host in NAMED.items()} or {f: f for f in servers.FLAVORS}


@pytest.fixture(scope="module", params=list(FLAVOR_OF))
def running_server(request):
    name = request.param
    with servers.real(name, NAMED[name]) if NAMED else servers.stand_in(name) as server:
        yield server


@pytest.fixture
def pbs(running_server):
    """A running, empty server."""
    running_server.wipe()
    return running_server


@pytest.fixture
def torque(pbs):
    """The same, for a test that concerns Torque alone."""
    return pbs


@pytest.fixture
def openpbs(pbs):
    return pbs


def pytest_configure(config):
    config.addinivalue_line("markers", "openpbs_only: a case that Torque has no counterpart of")
    config.addinivalue_line("markers", "alike: much the same on both flavours, so the run on OpenPBS is left to soak")


def _flavor(item):
    return FLAVOR_OF[item.callspec.params["running_server"]] if "running_server" in item.fixturenames else None


def _applies(item):
    if _flavor(item) == "torque":
        return "openpbs" not in item.fixturenames and not item.get_closest_marker("openpbs_only")
    return _flavor(item) is None or "torque" not in item.fixturenames


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items[:] = filter(_applies, items)
    for item in items:
        if item.get_closest_marker("alike") and _flavor(item) == "openpbs":
            item.add_marker(pytest.mark.soak)
