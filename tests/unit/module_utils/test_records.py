import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import records


def test_a_record_is_private_and_reads_back(tmp_path):
    path = tmp_path / "state" / "record.json"
    records.save(str(path), {"n1": ["é"]})
    assert records.load(str(path)) == {"n1": ["é"]}
    assert [each.stat().st_mode & 0o777 for each in (path.parent, path)] == [0o700, 0o600]


def test_a_missing_or_empty_record_is_the_default_but_a_damaged_one_is_not(tmp_path):
    path = tmp_path / "record.json"
    assert records.load(str(path), []) == []
    path.touch()
    assert records.load(str(path), []) == []
    path.write_text("{")
    with pytest.raises(ValueError, match="Expecting"):
        records.load(str(path), [])
