import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import slurmd_options
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import text


@pytest.mark.parametrize(
    ("conf", "server"),
    [
        ("SlurmctldHost=a\nSlurmctldHost=b(fd00::2)\nSlurmctldPort=7", "a:7,[fd00::2]:7"),
        ("BackupController=b\nControlMachine=a\nControlAddr=a-ib", "a-ib,b"),
        ("SlurmctldHost=a(10.0.0.1)\nSlurmctldPort=6820-6825", "10.0.0.1:6820"),
        ("SlurmctldHost=a\nSlurmctldAddr=vip", "vip"),
        ("", ""),
    ],
)
def test_the_conf_server_follows_from_the_configuration(conf, server):
    assert slurmd_options.default_server(text.parse(conf, "f", Findings())) == server


@pytest.mark.parametrize(
    ("before", "given", "server", "after"),
    [
        ('#SLURMD_OPTIONS=""\n', "", "h", '#SLURMD_OPTIONS=""\nSLURMD_OPTIONS="--conf-server h"\n'),
        ("A=1\nSLURMD_OPTIONS='-M --conf-server=x'", "", "h", 'A=1\nSLURMD_OPTIONS="--conf-server h -M"\n'),
        ("SLURMD_OPTIONS=-M --conf-server=h\n", "", "h", "SLURMD_OPTIONS=-M --conf-server=h\n"),
        ('SLURMD_OPTIONS="--conf-server h -M"\n', "", None, 'SLURMD_OPTIONS="-M"\n'),
        ('SLURMD_OPTIONS="-M"\n', "-Z", None, 'SLURMD_OPTIONS="-Z"\n'),
        ("", "", None, ""),
        (
            """SLURMD_OPTIONS='-Z --conf "A=1 B=2"'\n""",
            "",
            "h",
            'SLURMD_OPTIONS="--conf-server h -Z --conf \\"A=1 B=2\\""\n',
        ),
        ('SLURMD_OPTIONS="-M \\\n-Z"\nA=1\n', "", "h", 'A=1\nSLURMD_OPTIONS="--conf-server h -M -Z"\n'),
    ],
)
def test_only_our_part_of_the_options_changes(before, given, server, after):
    assert slurmd_options.rewrite(before, slurmd_options.wanted(before, given, server)) == after
    assert slurmd_options.rewrite(after, slurmd_options.wanted(after, given, server)) == after


def test_text_that_could_leave_its_quotes_is_refused():
    findings = Findings()
    slurmd_options.check('-M"\nX=1', "h h", findings)
    assert [fault.place for fault in findings.faults] == ["slurmd_options", "slurmd_conf_server"]
