"""The manual agrees with the code: its reference is current, its examples are valid, and its links lead somewhere."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.hosts.lab import REPOSITORY
from tests.tools import examples
from tools import catalog, reference

PATTERNS = ("*.md", "docs/*.md", "roles/*/README.md", "extensions/*/README.md")
WRITTEN = sorted(str(path.relative_to(REPOSITORY)) for pattern in PATTERNS for path in REPOSITORY.glob(pattern))


def tokens(path):
    return MarkdownIt().enable("table").parse(path.read_text())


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
    blocks = [block.content for block in tokens(REPOSITORY / page) if block.info in ("yaml", "yml")]
    assert [fault for block in blocks for fault in examples.faults(block)] == []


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


def test_a_wrong_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `site`, again\n[a](#the-site-again) [b](page.md#gone) [c](gone.md) [d](https://example.org)\n"
    )
    assert list(broken_links(page)) == ["page.md#gone", "gone.md"]
