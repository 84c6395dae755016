import os
import shutil

import pytest

from tests.hosts.lab import REPOSITORY
from tests.tools.environments import Unavailable, run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """A developer's machine may lack an old Python. CI may not."""
    try:
        return (yield)
    except Unavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dist")
    run("make", "dist", f"DIST={directory}", cwd=REPOSITORY)
    return directory


@pytest.fixture(scope="session")
def tarball(dist):
    [path] = dist.glob("*.tar.gz")
    return path


@pytest.fixture(scope="session")
def git_url(tmp_path_factory):
    """A repository that holds the working tree, uncommitted changes included."""
    clone = tmp_path_factory.mktemp("clone")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY).splitlines():
        if os.path.lexists(REPOSITORY / name):
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, clone / name, follow_symlinks=False)
    env = {"GIT_CONFIG_GLOBAL": os.devnull}
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*author, "commit", "--message=The working tree"]):
        run("git", *command, cwd=clone, env=env)
    return f"git+{clone.as_uri()}"
