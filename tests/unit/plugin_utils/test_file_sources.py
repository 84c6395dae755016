from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib, VaultSecret

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.plugin_utils import file_sources


def test_a_source_becomes_text_and_one_from_a_vault_is_secret(tmp_path):
    loader, secrets, findings = DataLoader(), [("default", VaultSecret(b"x"))], Findings()
    loader.set_vault_secrets(secrets)
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbf{{ a }}\r\n")
    (tmp_path / "b").write_bytes(VaultLib(secrets).encrypt(b"hush\n"))
    (tmp_path / "c").write_bytes("é".encode("utf-16"))
    files = {"a": {"src": "a", "mode": "0640"}, **{name: {"src": name} for name in "bcd"}, "e": "text"}
    assert file_sources.filled({"files": files}, loader, [str(tmp_path)], findings)["files"] == {
        "a": {"mode": "0640", "content": "{{ a }}\n"},
        "b": {"content": "hush\n", "secret": True},
        "e": "text",
    }
    assert [(place, "UTF-8" in words) for place, words in findings.faults] == [
        ("files.c.src", True),
        ("files.d.src", False),
    ]
