"""What the generators make of plugins and options that are marked as internal, and of each kind of plugin."""

import re

import pytest

from tools import catalog, interface, reference

OPTIONS = {
    "shown": {"description": "Not (internal) at the start."},
    "wire": {"description": ["(internal) Plumbing.", "More."], "suboptions": {"inner": {"description": "Inside."}}},
}
ENTRIES = [
    catalog.Entry("module", "pbs_queue", {"short_description": "(internal) In an action group", "options": OPTIONS}),
    catalog.Entry("lookup", "find", {"short_description": "Find", "options": OPTIONS}),
    catalog.Entry("callback", "tell", {"short_description": "Tell"}),
]


@pytest.fixture(autouse=True)
def small_catalog(monkeypatch):
    monkeypatch.setattr(catalog, "entries", lambda: ENTRIES)


def names_by_section(page):
    sections = (section.partition("\n") for section in page.split("\n## ")[1:])
    return {title: re.findall(r"\| \[?`([\w.]+)`", body) for title, _, body in sections}


def test_the_index_lists_internal_plugins_apart_and_no_empty_kind():
    assert names_by_section(reference.index()) == {
        "Lookups": ["find"],
        "Callbacks": ["tell"],
        "Internal": ["pbs_queue"],
    }


def test_a_page_lists_internal_options_apart():
    sections = names_by_section(reference.page(ENTRIES[1]))
    assert sections == {"Options": ["shown"], "Internal options": ["wire", "wire.inner"]}


def test_what_is_internal_needs_no_promise_but_can_keep_one():
    assert {"lookup find", "lookup find option shown: str", "callback tell"} <= interface.public()
    assert interface.current() - interface.public() == {
        "action group pbs holds pbs_queue",
        "lookup find option wire: str",
        "lookup find option wire.inner: str",
        "module pbs_queue",
        "module pbs_queue option shown: str",
        "module pbs_queue option wire: str",
        "module pbs_queue option wire.inner: str",
    }
