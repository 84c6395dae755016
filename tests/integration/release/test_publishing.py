"""What `make dist` builds, and what Ansible's own checkers say of it. There is no ignore file."""

import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.hosts.lab import REPOSITORY
from tests.tools import environments
from tests.tools.environments import run

VERSION = yaml.safe_load((REPOSITORY / "galaxy.yml").read_text())["version"]
SHIPPED = {"CHANGELOG.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md"}
SHIPPED |= {"docs", "extensions", "meta", "playbooks", "plugins", "roles"}
COLLECTION = "ansible_collections/batchyard/hpc"
#: ansible-test downloads a copy of pip for these. The tests below call the checkers of three of them directly.
NEED_A_DOWNLOAD = "ansible-doc changelog import pep8 pylint runtime-metadata validate-modules yamllint"


class Checkers:
    """The tools of the group ``publishing``, run in a real copy: through .dev's links, ansible-test sees no file."""

    def __init__(self, directory, tarball):
        group = f"{REPOSITORY / 'pyproject.toml'}:publishing"
        self.commands = environments.create(directory / "venv", sys.executable, "--group", group)
        [self.sanity] = directory.glob("venv/lib/*/site-packages/ansible_test/_util/controller/sanity")
        self.root, self.copy = directory / "collections", directory / "collections" / COLLECTION
        self.env = {
            "PATH": f"{self.commands}:/usr/bin:/bin",
            "ANSIBLE_HOME": str(directory / "home"),
            "ANSIBLE_COLLECTIONS_PATH": str(self.root),
        }
        run(self.commands / "ansible-galaxy", "collection", "install", tarball, cwd=directory, env=self.env)
        (self.copy / "tests").mkdir()
        shutil.copy(REPOSITORY / "tests/config.yml", self.copy / "tests")

    def run(self, command, *arguments, cwd=None, **variables):
        return run(self.commands / command, *arguments, cwd=cwd or self.copy, env={**self.env, **variables})

    def files(self, pattern):
        return sorted(path.relative_to(self.copy) for path in self.copy.glob(pattern))


@pytest.fixture(scope="module")
def checkers(tmp_path_factory, tarball):
    return Checkers(tmp_path_factory.mktemp("checkers"), tarball)


def test_the_tarball_holds_the_collection_and_nothing_for_developers(tarball):
    with tarfile.open(tarball) as archive:
        paths = [Path(name) for name in archive.getnames()]
    assert {path.parts[0] for path in paths} == SHIPPED
    assert [path for path in paths if re.search(r"/\.|molecule|__pycache__", str(path))] == []
    assert {path.relative_to(REPOSITORY) for path in REPOSITORY.glob("plugins/**/*.py")} <= set(paths)


def test_the_version_is_the_same_everywhere(dist):
    assert {path.name for path in dist.glob("batchyard*")} == {
        f"batchyard-hpc-{VERSION}.tar.gz",
        f"batchyard_hpc-{VERSION}-py3-none-any.whl",
    }
    assert f"\n## {VERSION}\n" in (REPOSITORY / "CHANGELOG.md").read_text()
    definition = (REPOSITORY / "extensions/awx/execution-environment.yml").read_text()
    assert set(re.findall(r"batchyard-hpc-(\S+)\.tar\.gz", definition)) == {VERSION}


@pytest.mark.parametrize(("source", "version"), [("wheel", "3.6"), ("git", "3.13")])
def test_oarprint_runs_without_ansible(source, version, dist, git_url, tmp_path):
    package = git_url if source == "git" else next(dist.glob("*.whl"))
    commands = environments.create(tmp_path / "venv", environments.find_python(version).executable, package)
    assert not (commands / "ansible").exists()
    resources = (Path(__file__).parent / "project/resources.txt").read_text()
    printed = run(commands / "oarprint", "host", "-P", "host,cpuset", "-f", "-", cwd=tmp_path, stdin=resources)
    assert printed == "node-2 0,1\nnode-10 0\n"


def test_ansible_test_sanity(checkers):
    skips = [f"--skip-test={name}" for name in NEED_A_DOWNLOAD.split()]
    version = "{}.{}".format(*sys.version_info)
    output = checkers.run("ansible-test", "sanity", "--local", "--python", version, *skips)
    assert f'Running sanity test "compile" on Python {version}' in output


@pytest.mark.parametrize(("directory", "kind"), [("modules", "module"), ("inventory", "inventory")])
def test_validate_modules(checkers, directory, kind):
    options = ["--arg-spec", "--warnings", "--plugin-type", kind, "--collection-version", VERSION]
    script = checkers.sanity / "validate-modules/validate.py"
    checkers.run("python", script, *options, "--collection", COLLECTION, *checkers.files(f"plugins/{directory}/*.py"))


def test_runtime_metadata(checkers):
    assert checkers.run("python", checkers.sanity / "code-smell/runtime-metadata.py", "meta/runtime.yml") == ""


@pytest.mark.soak
def test_pylint_with_ansibles_rules(checkers):
    plugins = checkers.sanity / "pylint/plugins"
    options = [f"--rcfile={checkers.sanity}/pylint/config/collection.cfg", "--persistent=no", "--py-version=3.6"]
    options.append(f"--load-plugins={','.join(path.stem for path in plugins.glob('*.py'))}")
    options += [
        "--collection-name=batchyard.hpc",
        f"--collection-path={checkers.copy}",
        f"--source-roots={checkers.root}",
    ]
    places = {
        f"ANSIBLE_TEST_{name.upper()}_PATH": f"{checkers.copy}/plugins/{name}/" for name in ("modules", "module_utils")
    }
    checkers.run(
        "pylint", *options, *checkers.files("plugins/**/*.py"), PYTHONPATH=f"{plugins}:{checkers.root}", **places
    )


def test_antsibull_docs(checkers):
    options = ["--plugin-docs", "--skip-rstcheck", "--validate-collection-refs=self"]
    checkers.run("antsibull-docs", "lint-collection-docs", *options, ".")


def test_galaxy_importer(checkers, tarball, tmp_path):
    # It only warns of what ansible-lint finds, and `make lint` already fails on that.
    (tmp_path / "importer.cfg").write_text("[galaxy-importer]\nRUN_ANSIBLE_LINT = False\n")
    settings = {"GALAXY_IMPORTER_CONFIG": str(tmp_path / "importer.cfg")}
    output = checkers.run("python", "-m", "galaxy_importer.main", tarball, cwd=tmp_path, **settings)
    assert "Importer processing completed successfully" in output
    assert re.findall(r"^(?:ERROR|WARNING).*", output, re.MULTILINE) == []


def test_the_github_workflow():
    workflow = REPOSITORY / ".github/workflows/ci.yml"
    targets = set(re.findall(r"\bmake ([\w-]+)", workflow.read_text()))
    assert "test" in targets
    assert targets <= set(re.findall(r"^([\w-]+):", (REPOSITORY / "Makefile").read_text(), re.MULTILINE))
    run(shutil.which("actionlint") or environments.from_conda_forge("actionlint", "actionlint"), workflow)
