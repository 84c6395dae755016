import itertools

import pytest

from tests.integration.systemd.demo import Demo

NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def host(lab):
    return lab.boot("node")


@pytest.fixture
def demo(host):
    """A service that is not installed yet, under a name of its own."""
    return Demo(host, f"demo{next(NUMBERS)}.service")
