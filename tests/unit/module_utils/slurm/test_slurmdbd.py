import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import versions
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import text
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.slurmdbd import conf, mariadb, service


def declare(**options):
    findings = Findings()
    defaults = {name: spec.get("default") for name, spec in service.ARGUMENTS.items()}
    return service.declare({**defaults, **options}, findings).lines, list(map(str, findings.faults))


def test_a_site_states_its_user_and_port_once():
    lines, _faults = declare(
        slurm_config={"slurmuser": "sched", "AccountingStoragePort": 7031}, config={"LogFile": None}
    )
    assert text.join(lines).split() == [
        *("DbdHost=localhost", "DbdPort=7031", "SlurmUser=sched"),
        *("StorageType=accounting_storage/mysql", "StorageUser=sched"),
    ]


@pytest.mark.parametrize("password", ["ab#cd", "ab cd", "ab\\cd", 'a"=$;%', "trailing "])
def test_a_password_is_read_back_as_it_was_given_and_hidden_in_a_diff(password):
    written = text.join(declare(config={"storagepass": password})[0])
    assert text.setting(text.parse(written, "file", Findings()), "storagepass") == password
    assert conf.mask(written).endswith("\nStoragePass=********\n")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"StoragePass": 'sec "ret'}, "config.StoragePass: Slurm cannot read"),
        ({"StoragePass": 123456}, "Put it in quotes"),
        ({"StoragePas": "secret"}, "did you mean StoragePass?"),
        ({"PurgeJobAfter": "1year"}, "expected hours, days or months"),
        ({"StorageHost": "127.0.0.1"}, "must be localhost while manage_database is true"),
        ({"StorageUser": "acct"}, "must be SlurmUser"),
        ({"StorageLoc": "a`b"}, "expected a name"),
    ],
)
def test_faults(config, words):
    [fault] = declare(config=config)[1]
    assert words in fault
    assert not {"sec", "123456"} & {fault[start : start + size] for size in (3, 6) for start in range(len(fault))}


@pytest.mark.parametrize(
    ("installed", "last", "schema", "words"),
    [
        ((24, 11), (22, 5), 12, "Upgrade to 23.11 first"),
        ((24, 11), None, 12, "cannot convert"),
        ((22, 5), None, 16, "would damage"),
        ((24, 11), (25, 5), 16, "would damage"),
        ((26, 5), (24, 5), 15, "Upgrade to 25.11 first"),
        ((24, 11), (23, 2), 13, ""),
        ((22, 5), (20, 11), 9, ""),
        ((22, 5), (24, 11), None, ""),
    ],
)
def test_which_slurmdbd_may_start(installed, last, schema, words):
    obstacle = versions.obstacle(installed, last, schema)
    assert (words in obstacle, bool(obstacle)) == (True, bool(words))


@pytest.mark.parametrize(
    ("last", "schema", "dumps"), [((24, 11), 16, True), ((25, 5), 16, False), (None, 15, True), ((24, 11), None, False)]
)
def test_when_25_05_needs_a_dump(last, schema, dumps):
    assert versions.converts((25, 5), last, schema) == dumps


@pytest.mark.parametrize(("memory", "pool"), [(300, 128), (3900, 1024), (3950, 1024), (256_000, 4096)])
def test_the_pool_fits_the_host(memory, pool):
    assert f"innodb_buffer_pool_size={pool}M\n" in mariadb.text_of({}, memory)
