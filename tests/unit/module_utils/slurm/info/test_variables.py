"""Reading Slurm's files as variables, writing those as YAML, and rendering them again."""

import pytest
from ansible.parsing.dataloader import DataLoader
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import declaration, includes, table, text
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.info import variables
from ansible_collections.batchyard.hpc.plugins.plugin_utils.adopt.yaml_text import Writer

PATH = "/etc/slurm/slurm.conf"
HEAD = "ClusterName=lab\nSlurmctldHost=head\n"
SETTINGS = {
    "KillWait": ["30", "030", "0"],
    "SlurmUser": ["root", "slurm"],
    "PriorityMaxAge": ["7200", "48:00:00", "7-0"],
    "PreemptMode": ["OFF", "NO", "suspend,gang"],
    "TrackWCKey": ["YES", "no", "1"],
    "SlurmctldParameters": ["enable_configless", "idle_on_node_suspend,a=1"],
    "MailDomain": ["{{ a }}", "x#y", "a: b", "null", "1e3", "café"],
    "Prolog": ["/a/*", "/b/p"],
}
FIELDS = {
    "NodeName": {"CPUs": ["1", "64"], "Feature": ["a,b", "on"], "Reason": ["bad disk", ""], "CpuBind": ["off"]},
    "PartitionName": {"MaxTime": ["90", "8:00:00"], "Hidden": ["YES", "NO", "yes"], "Nodes": ["ALL"]},
}


def pairs(choices):
    return st.sampled_from([(key, value) for key, values in choices.items() for value in values])


@st.composite
def sites(draw):
    """A list of statements, each a list of pairs, and files that say it with every freedom of Slurm's syntax."""
    statements = [[("ClusterName", "lab")], [("SlurmctldHost", "head")]]
    for number, kind in enumerate(draw(st.lists(st.sampled_from(["", *FIELDS]), max_size=14))):
        name = draw(st.sampled_from(["DEFAULT", f"x{number}-[01-09]" if kind == "NodeName" else f"p{number}"]))
        fields = draw(st.lists(pairs(FIELDS[kind]), max_size=3)) if kind else []
        statements.append([(kind, name), *fields] if kind else [draw(pairs(SETTINGS))])

    def typed(statement):
        words = []
        for key, plain in statement:
            value = plain.replace("#", r"\#")
            value = f'"{value}"' if " " in value or not value or draw(st.booleans()) else value
            case = draw(st.sampled_from([str, str.lower, str.upper]))
            words.append(case(key) + draw(st.sampled_from(["=", " = ", "=\t"])) + value)
        line = draw(st.sampled_from([" ", "\t", " \\\n  ", " \\ # more\n"])).join(words)
        return draw(st.sampled_from(["", "\n", "# a: {{ b\n", "\t"])) + line + draw(st.sampled_from(["\n", " # c\n"]))

    texts, open_files = {PATH: ""}, [PATH]
    for statement in statements:
        step = draw(st.sampled_from(["stay", "stay", "stay", "include", "return"]))
        if step == "include" and len(open_files) < 4:
            name = f"/etc/slurm/{len(texts)}.conf"
            texts[open_files[-1]] += (
                f"{draw(st.sampled_from(['include', 'Include']))}\t{name[draw(st.sampled_from([0, 11])) :]}\n"
            )
            texts[name] = ""
            open_files.append(name)
        elif step == "return":
            open_files = open_files[:-1] or [PATH]
        texts[open_files[-1]] += typed(statement)
    ending = draw(st.sampled_from(["\n", "\r\n"]))
    return statements, {name: whole.replace("\n", ending) for name, whole in texts.items()}


def as_slurm_takes(statements):
    """The last of a setting wins, scripts add up, and a DEFAULT line holds for the records after it."""
    meant, defaults = {}, {"nodename": {}, "partitionname": {}}
    for (key, value), *fields in ([(key.lower(), value) for key, value in each] for each in statements):
        if key in defaults and value == "DEFAULT":
            defaults[key].update(fields)
        elif key in defaults:
            meant.setdefault(key, []).append((value, {**defaults[key], **dict(fields)}))
        else:
            meant[key] = [*meant.get(key, []), value] if key == "prolog" else value
    return meant


def through_yaml(written):
    return DataLoader().load(Writer(written.comments, {}).text(written.variables))


def rendered(loaded):
    options, findings = {name.removeprefix("slurm_"): value for name, value in loaded.items()}, Findings()
    site = declaration.declare_for_roles({"enable_configless": True, "manage_config": True, **options}, findings)
    assert findings.faults == []
    lines = includes.follow(text.parse(site.text, PATH, findings), PATH, findings, site.given, on_disk=False)
    return [[(line.key, line.value), *line.fields.items()] for line in lines]


def check(site):
    statements, texts = site
    written = variables.of_conf(PATH, texts)
    assert as_slurm_takes(rendered(through_yaml(written))) == as_slurm_takes(statements)
    assert [note for note in written.notes if "part of the variables" not in note] == []


@given(sites())
@settings(max_examples=100)
def test_read_then_write_means_the_same(site):
    check(site)


@pytest.mark.soak
@given(sites())
@settings(max_examples=3000)
def test_read_then_write_means_the_same_at_length(site):
    check(site)


def test_it_writes_what_a_person_would():
    whole = HEAD + "#\n#Epilog=\n# Was JobCompPass=hush\nkillwait=30 # s\nSlurmUser=slurm\nStateSaveLocation=/s\n"
    whole += "nodename=n[001-128] cpus=64 \\ # big\n state=CLOUD\nNodeSet=all Nodes=n001\n# The end.\n"
    written = variables.of_conf(PATH, {PATH: whole})
    del written.variables["slurm_files"]
    assert Writer(written.comments, {}).text(written.variables).splitlines() == [
        "slurm_config:",
        "  ClusterName: lab",
        "  SlurmctldHost: head",
        "  # Was JobCompPass=********",
        "  KillWait: 30  # s",
        "  SlurmUser: slurm",
        "  StateSaveLocation: /s",
        "  NodeSet:",
        "    - {NodeSet: all, Nodes: n001}",
        "  SlurmdSpoolDir: null  # Leaves out the roles' default.",
        "",
        "slurm_nodes:",
        '  - {NodeName: "n[001-128]", CPUs: 64, State: CLOUD}  # big',
        "",
        "slurm_enable_configless: false",
        "# The end.",
    ]


def test_an_include_is_dissolved_only_where_no_place_keeps_its_values():
    included = {"/etc/slurm/a.conf": "KillWait=1\n"}
    kept = variables.of_conf(PATH, {PATH: f"{HEAD}KillWait=2\ninclude a.conf\n", **included})
    assert (kept.variables["slurm_files"], kept.notes) == ({"a.conf": "KillWait=1\n"}, [])
    gone = variables.of_conf(PATH, {PATH: f"{HEAD}include a.conf\nKillWait=2\n", **included})
    assert (gone.variables["slurm_config"]["KillWait"], "slurm_files" in gone.variables) == (2, False)
    assert "KillWait" in gone.notes[0]


def test_what_cannot_be_taken_is_named():
    notes = variables.of_conf(PATH, {PATH: f"{HEAD}what is this\nPartitionName=p Nodes=n1\n"}).notes
    assert [f"{PATH}:3" in notes[0], "site will refuse slurm_partitions[0]" in notes[1]] == [True, True]


def test_an_older_slurm_runs_only_the_last_prolog():
    written = variables.of_conf(PATH, {PATH: f"{HEAD}Prolog=/a\nProlog=/b\n"}, (22, 5))
    assert written.variables["slurm_config"]["Prolog"] == "/b"


def test_gres_conf_becomes_a_list_unless_it_has_an_include():
    written, file = variables.Written({}), table.find("gres.conf")
    assert not variables.add_beside(written, file, "include more.conf\n")
    assert variables.add_beside(written, file, "autodetect=off\nname=gpu\tfile=/dev/nvidia[0-3]\n")
    assert through_yaml(written) == {"slurm_gres": [{"AutoDetect": "off"}, {"Name": "gpu", "File": "/dev/nvidia[0-3]"}]}


def test_a_password_in_a_url_is_a_secret():
    masked = text.without_secrets("JobCompLoc=https://slurm:hush@es:9200/jobs MailProg=http://es:9200/a@b")
    assert masked == "JobCompLoc=https://slurm:********@es:9200/jobs MailProg=http://es:9200/a@b"
