"""The manual agrees with the code: its reference is current, its examples are valid, and its links lead somewhere."""

import base64
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from markdown_it import MarkdownIt

from ansible_collections.batchyard.hpc.plugins.module_utils.roles import GROUPS
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import arguments
from ansible_collections.batchyard.hpc.plugins.plugin_utils.maintenance import request
from tests.hosts.lab import REPOSITORY
from tests.tools import examples
from tools import catalog, interface, reference

PATTERNS = ("*.md", "docs/*.md", "roles/*/README.md", "extensions/*/README.md")
WRITTEN = sorted(str(path.relative_to(REPOSITORY)) for pattern in PATTERNS for path in REPOSITORY.glob(pattern))
PLAYBOOKS = {entry.name: entry for entry in catalog.playbook_entries()}


def tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text())


def code_blocks(page, *languages):
    return [block.content for block in tokens(REPOSITORY / page) if block.info in languages]


def anchors(path):
    """The ids that GitHub gives to a page's headings."""
    blocks = tokens(path)
    headings = [blocks[number + 1].content for number, block in enumerate(blocks) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(path):
    parts = [part for block in tokens(path) for part in block.children or []]
    for link in filter(None, (part.attrs.get("href") or part.attrs.get("src") for part in parts)):
        url = urlsplit(link)
        target = path.parent / unquote(url.path) if url.path else path
        if not url.scheme and (not target.exists() or (url.fragment and url.fragment not in anchors(target))):
            yield link


def command_faults(text):
    """What is wrong in the calls of our playbooks that a shell text has."""
    of_roles = {name for role in catalog.of_kind("role").values() for name in role.options}
    for line in text.replace("\\\n", " ").splitlines():
        if not (call := re.search(r"ansible-playbook .*batchyard\.hpc\.(\w+)", line)):
            continue
        words, options, given = shlex.split(line, comments=True), PLAYBOOKS[call[1]].options, {}
        for extra in (words[place + 1] for place, word in enumerate(words) if word == "-e"):
            given |= yaml.safe_load(extra) if extra[0] == "{" else dict(x.split("=", 1) for x in shlex.split(extra))
        yield from (f"{call[1]} does not read {name}" for name in given.keys() - options.keys() - of_roles)
        for name in given.keys() & options.keys():
            if given[name] not in options[name].get("choices", [given[name]]):
                yield f"{name} cannot be {given[name]}"


def validate(directory, inventory):
    (directory / "hosts.yml").write_text(inventory)
    [command] = [line for line in code_blocks("README.md", "sh")[0].splitlines() if "hpc.validate" in line]
    program, *arguments = shlex.split(command, comments=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("ANSIBLE_")}
    env |= {"ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / ".dev"), "MUNGE_KEY": base64.b64encode(bytes(range(128)))}
    argv = [Path(sys.executable).parent / program, *arguments]
    return subprocess.run(argv, cwd=directory, env=env, input="", capture_output=True, text=True, check=False)


def test_the_readme_quotes_what_validate_says_of_its_inventory(tmp_path):
    done = validate(tmp_path, code_blocks("README.md", "yaml")[0])
    assert done.returncode != 0
    [printed] = re.findall(r"^Faults:\n(?:  .*\n)+", done.stdout, re.M)
    assert code_blocks("README.md", "text")[0].split() == printed.split()


def test_the_readmes_inventory_has_no_other_mistake(tmp_path):
    done = validate(tmp_path, code_blocks("README.md", "yaml")[0].replace("48:00:00", '"48:00:00"'))
    assert done.returncode == 0, done.stdout
    assert "5 hosts: 0 faults, 0 warnings" in done.stdout


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[\w-]+\.md)", (REPOSITORY / "README.md").read_text()))
    assert {page for page in WRITTEN if page.startswith("docs/")} - linked == set()


def test_the_manual_names_the_files_of_this_version():
    text = "".join((REPOSITORY / page).read_text() for page in WRITTEN)
    version = yaml.safe_load((REPOSITORY / "galaxy.yml").read_text())["version"]
    assert set(re.findall(r"hpc(?:-|-ee:)(\d+\.\d+\.\d+)", text)) == {version}


def test_a_project_of_ones_own_gets_the_playbook_of_every_awx_template():
    [names] = re.findall(r"for name in ([^;]+);", "".join(code_blocks("docs/awx.md", "sh")))
    templates = (REPOSITORY / "extensions/awx/job_templates.yml").read_text()
    assert set(re.findall(r"\w+", names)) == set(re.findall(r"playbook: playbooks/(\w+)\.yml", templates))


def test_the_reference_has_every_public_playbook():
    public = {path.stem for path in REPOSITORY.glob("playbooks/*.yml") if not path.name.startswith("_")}
    index = (reference.DIRECTORY / "README.md").read_text()
    assert set(re.findall(r"\]\(playbook/(\w+)\.md\)", index)) == public


@pytest.mark.parametrize("name", PLAYBOOKS)
def test_a_playbook_describes_itself_truly(name):
    entry = PLAYBOOKS[name]
    code = re.sub(r"(?m)^#.*", "", (REPOSITORY / "playbooks" / f"{name}.yml").read_text())
    assert set(re.findall(r"^  hosts: (\w+)$", code, re.M)) - {"all"} <= set(entry.doc["groups"]) <= set(GROUPS)
    assert set(re.findall(r"\b(?:op|adopt|amd_gpu|drift|validate)_\w+(?= \|)", code)) <= set(entry.options)
    assert f" {catalog.PREFIX}{name}" in entry.examples
    assert list(command_faults(entry.examples)) == []


@pytest.mark.parametrize("name", ["site", "validate", "drift"])
def test_a_playbook_for_all_hosts_lists_all_groups(name):
    assert sorted(PLAYBOOKS[name].doc["groups"]) == GROUPS


def test_the_playbooks_variables_are_those_of_the_code():
    described = {name: option for entry in PLAYBOOKS.values() for name, option in entry.options.items()}
    assert described.keys() == interface.playbook_variables()
    for name, spec in {**arguments.PLAYBOOK_VARIABLES, **request.VARIABLES}.items():
        assert (described[name]["type"], described[name].get("choices")) == (spec["type"], spec.get("choices")), name
        if spec.get("default") not in (None, "", []):
            assert described[name].get("default") == spec["default"], name


def test_a_playbook_with_no_description_is_noticed(tmp_path):
    (tmp_path / "new.yml").write_text("---\n# Only a remark.\n- hosts: all\n")
    with pytest.raises(AssertionError, match=r"new\.yml lacks short_description"):
        catalog.playbook_entry(tmp_path / "new.yml")


def test_the_reference_is_current():
    on_disk = {path: path.read_text() for path in reference.DIRECTORY.rglob("*.md")}
    generated = reference.pages()
    stale = sorted(path.name for path in {*on_disk, *generated} if on_disk.get(path) != generated.get(path))
    assert stale == [], "run `make docs`"


def test_every_public_plugin_has_valid_examples_of_itself():
    for entry in catalog.entries():
        if entry.kind != "role" and not entry.is_internal:
            assert catalog.PREFIX + entry.name in entry.examples
            assert examples.faults(entry.examples) == [], entry.name
            assert entry.returns or entry.kind in ("inventory", "callback"), f"{entry.name} has no RETURN"


@pytest.mark.parametrize("page", WRITTEN)
def test_a_pages_examples_are_valid(page):
    assert [fault for block in code_blocks(page, "yaml", "yml") for fault in examples.faults(block)] == []
    assert [fault for block in code_blocks(page, "sh", "console") for fault in command_faults(block)] == []


@pytest.mark.parametrize("page", WRITTEN)
def test_a_page_names_only_what_exists(page):
    fragments = [path.stem for path in REPOSITORY.glob("plugins/doc_fragments/*.py")]
    known = {*(entry.name for entry in catalog.entries()), *catalog.playbooks(), *fragments}
    assert set(re.findall(r"(?<![\w.])batchyard\.hpc\.([a-z]\w*)", (REPOSITORY / page).read_text())) - known == set()


def test_relative_links_resolve():
    pages = [*(REPOSITORY / page for page in WRITTEN), *reference.DIRECTORY.rglob("*.md")]
    assert [f"{page.relative_to(REPOSITORY)}: {link}" for page in pages for link in broken_links(page)] == []


@pytest.mark.parametrize(
    ("example", "fault"),
    [
        ("- batchyard.hpc.pbs_queues: {name: batch}", "no such module"),
        ("- block: [{batchyard.hpc.pbs_queue: {name: batch, atributes: '{{ x }}'}}]", "atributes"),
        ("- batchyard.hpc.pbs_queue: {name: batch, queues: {}}", "mutually exclusive"),
        ("- batchyard.hpc.systemd_override: {name: limits}", "missing required arguments: unit"),
        ("- batchyard.hpc.slurm_script: {scripts: [{type: prologue}]}", "prologue"),
        ("- batchyard.hpc.validate_inventory: {pbs_flavor: pro}", "pro"),
        ("- roles: [{role: batchyard.hpc.slurmd, slurmd_wait: soon}]", "slurmd_wait"),
        ("slurmd_purge: true", "no role or playbook reads slurmd_purge"),
        ("{plugin: batchyard.hpc.oar_job, job: 7}", "job"),
    ],
)
def test_a_wrong_example_is_noticed(example, fault):
    [found] = examples.faults(example)
    assert fault in found


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ("-e op_node=n1", "slurm_node_state does not read op_node"),
        ("\\\n  -e 'op_reason=\"Bad fan\" op_state=drained'", "op_state cannot be drained"),
        ("""-e '{"drift_fail": true}'""", "slurm_node_state does not read drift_fail"),
    ],
)
def test_a_wrong_command_is_noticed(arguments, fault):
    assert list(command_faults(f"ansible-playbook batchyard.hpc.slurm_node_state {arguments}")) == [fault]


def test_a_wrong_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `site`, again\n[a](#the-site-again) [b](page.md#gone) [c](gone.md) [d](https://example.org)\n"
    )
    assert list(broken_links(page)) == ["page.md#gone", "gone.md"]
