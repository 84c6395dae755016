import pytest

from tests.hosts.campaign import BusyCluster


@pytest.fixture(scope="module")
def booted(lab, tmp_path_factory):
    return BusyCluster(lab, tmp_path_factory.mktemp("site"))


@pytest.fixture
def cluster(booted):
    """Four idle nodes."""
    booted.reset()
    return booted
