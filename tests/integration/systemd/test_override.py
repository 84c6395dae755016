"""systemd_override on a running systemd: values, reloads, restarts and their undo."""

import json
import re

import pytest
import yaml
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from tests.hosts.controller import playbook
from tests.integration.systemd.demo import SLEEPER, UNITS, Demo, did

pytestmark = pytest.mark.hosts

ALL = {"changed", "reloaded", "restarted"}
LIMIT = "[Service]\nLimitNOFILE=4096\n"
CHECK = {"check": True, "diff": True}


def test_a_drop_in_from_preview_to_removal(host, demo):
    demo.install()
    bare, pid, usual = host.snapshot(UNITS), demo.pid, demo.open_files
    preview = demo.override({"LimitNOFILE": 4096}, restart=True, how=CHECK)
    assert did(preview) == ALL
    assert "LimitNOFILE=4096" in preview["diff"][-1]["after"]
    assert (host.snapshot(UNITS), demo.pid) == (bare, pid)

    assert did(demo.override({"LimitNOFILE": 4096}, restart=True)) == ALL
    assert host.sh(["stat", "-c", "%a %U:%G", demo.directory, demo.path]) == "555 root:root\n444 root:root"
    assert demo.open_files == 4096

    assert did(demo.override(state="absent", restart=True)) == ALL
    assert (host.snapshot(UNITS), demo.open_files) == (bare, usual)
    assert did(demo.override(state="absent", restart=True)) == set()


def test_an_unchanged_run_asks_systemd_once(host, demo):
    demo.install().override(content=LIMIT, restart=True)
    for program in ("systemctl", "systemd-analyze", "journalctl"):
        host.write(
            f"/opt/spy/{program}", f'#!/bin/sh\necho {program} $1 >> /run/spied\nexec /bin/{program} "$@"\n', "755"
        )
    result = demo.override(content=LIMIT, restart=True, how={"env": {"PATH": "/opt/spy:/usr/bin:/bin"}})
    assert (did(result), result["changes"]) == (set(), [])
    assert host.read("/run/spied") == "systemctl show\n"


def test_a_wrapper_under_the_wrong_section_and_then_with_the_wrong_mode(host):
    """A real change for AMD's device plugin, which systemd took without a word and did not obey."""
    demo = Demo(host, "amd-k8s-device-plugin.service").install()
    wrapper = "/usr/bin/amd-k8s-device-plugin.wrapper"
    host.write(wrapper, "#!/bin/sh\nexec sleep 2000\n", "660")
    lines = f"ExecStart=\nExecStart={wrapper} -logtostderr=true -stderrthreshold=INFO -v=5\n"
    for how in (CHECK, None):
        assert "belongs in [Service]" in demo.override(content=f"[Unit]\n{lines}", fails=True, how=how)["msg"]
        assert "not executable" in demo.override(content=f"[Service]\n{lines}", fails=True, how=how)["msg"]
    assert not host.exists(demo.directory)
    host.run(["chmod", "755", wrapper])
    demo.override(content=f"[Service]\n{lines}", restart=True)
    assert demo.process("cmdline") == "sleep\x002000\0"


def test_yaml_values_arrive_as_meant(demo):
    demo.install(SLEEPER + "Restart=always\nEnvironment=OLD=1\n")
    typed = """
        ExecStart: >
          /bin/sleep
          77
        Restart: no
        UMask: 0027
        NoNewPrivileges: true
        RestartSec: 1:30
        Nice:
        Environment: ["", {P: "http://u:p%40x@proxy.example:3128", N: 4}, "UNIT=%n"]
    """
    demo.override(yaml.safe_load(typed), restart=True)
    assert demo.process("cmdline") == "/bin/sleep\x0077\0"
    assert (demo.show("Restart"), demo.show("RestartUSec")) == ("no", "1min 30s")
    assert {"Umask:\t0027", "NoNewPrivs:\t1"} <= set(demo.process("status").splitlines())
    variables = set(demo.process("environ").split("\0"))
    assert {"P=http://u:p%40x@proxy.example:3128", "N=4", f"UNIT={demo.name}"} <= variables
    assert "OLD=1" not in variables


NAMES = st.from_regex(r"T_[A-Za-z0-9_]{0,8}", fullmatch=True)
TRICKS = st.sampled_from([*"\\\"'%$;#= \t\r\n", "%n", "%%", "${T_A}", "\\n", "\\x41", "\\\n", "\nNice=5", "\ufeff"])
PIECES = TRICKS | st.characters(exclude_categories=["Cs", "Cn"], exclude_characters="\0")


def test_any_environment_reaches_the_process_byte_for_byte(host, demo):
    demo.install()

    @settings(max_examples=4, phases=[Phase.explicit, Phase.generate])
    @given(st.dictionaries(NAMES, st.lists(PIECES, max_size=12).map("".join), min_size=60, max_size=80))
    @example({f"T_{code}": chr(code) for code in [*range(1, 256), 0x2028, 0xFFFD, 0x10FFFD]})
    def check(variables):
        demo.override({"Environment": variables}, restart=True)
        raw = bytes.fromhex(host.sh(["od", "-An", "-v", "-tx1", f"{demo.process_directory()}/environ"]))
        received = {entry for entry in raw.split(b"\0") if entry.startswith(b"T_")}
        assert received == {f"{name}={value}".encode() for name, value in variables.items()}

    check()


def test_a_line_is_judged_where_the_temporary_directory_is_a_link(host, demo):
    host.sh("mkdir /srv/scratch; ln -s /srv/scratch /srv/tmp")
    result = demo.install(start=False).override({"MemoryMax": "4Gi"}, fails=True, how={"env": {"TMPDIR": "/srv/tmp"}})
    assert "would drop" in result["msg"]


def test_a_timer_keeps_both_triggers_that_are_each_reset(host, demo):
    timer = Demo(host, demo.install(start=False).name.replace("service", "timer"))
    timer.install("[Timer]\nOnCalendar=yearly\n", start=False)
    timer.override(sections={"Timer": {"OnBootSec": ["", "1y"], "OnUnitActiveSec": ["", "2y"]}})
    triggers = timer.show("TimersMonotonic")
    assert "OnBootUSec=1y" in triggers
    assert "OnUnitActiveUSec=2y" in triggers


def test_all_faults_come_together_each_with_its_place(demo):
    demo.install(start=False)
    sections = {"Service": {"MemoryMax": "4Gi", "SyslogIdentifier": "a\nNice=5", "StartLimitIntervalSec": 0}}
    faults = {fault["place"]: fault["message"] for fault in demo.override(sections=sections, fails=True)["faults"]}
    assert set(faults) == {f"sections.Service.{key}" for key in sections["Service"]}
    assert "belongs in [Unit]" in faults["sections.Service.StartLimitIntervalSec"]


@pytest.mark.parametrize("restart", ["no", "always"])
def test_a_service_that_dies_is_rolled_back(host, demo, restart):
    demo.install(SLEEPER + f"Restart={restart}\nRestartSec=600\n").override(content=LIMIT, restart=True)
    before = host.snapshot(UNITS)
    bad = {
        "ExecStart": "/bin/sh -c 'seq 50; echo cannot use $TOKEN; exit 7'",
        "Environment": {"TOKEN": "s3%cret"},
    }
    result = demo.override(bad, restart=True, settle=1, fails=True)
    assert (result["rolled_back"], result["changed"]) == (True, False)
    assert "Result=exit-code, exit status 7" in result["msg"]
    # systemd's own lines reach journald over another socket, so they may stand anywhere among the service's.
    said = re.findall(r"^  (\d+|cannot use .*)$", result["msg"], re.MULTILINE)
    assert said[-3:] == ["49", "50", "cannot use (hidden)"]
    assert "1" not in said
    assert "cret" not in json.dumps(result)
    assert (host.snapshot(UNITS), demo.open_files) == (before, 4096)
    assert did(demo.override(content=LIMIT, restart=True)) == set()


@pytest.mark.parametrize(
    ("program", "cause"),
    [("/usr/bin/absent", "/usr/bin/absent"), ("/bin/ls /gone", "'/gone': No such file")],
)
def test_the_cause_is_told_although_journald_reads_it_after_the_process_has_ended(host, demo, program, cause):
    demo.install()
    signal = "kill -%s " + Demo(host, "systemd-journald").show("MainPID")
    host.write("/opt/late/journalctl", f'#!/bin/sh\n{signal % "CONT"}\nexec /bin/journalctl "$@"\n', mode="755")
    host.run(signal % "STOP")
    try:
        how = {"env": {"PATH": "/opt/late:/usr/bin:/bin"}}
        result = demo.override({"ExecStartPre": ["/bin/true", program]}, restart=True, fails=True, how=how)
    finally:
        host.run(signal % "CONT")
    assert cause in result["msg"]


def test_a_reload_that_does_not_take_the_file_up_is_undone(host, demo):
    demo.install()
    host.write("/opt/deaf/systemctl", '#!/bin/sh\n[ "$1" = daemon-reload ] || exec /bin/systemctl "$@"\n', mode="755")
    result = demo.override(content=LIMIT, fails=True, how={"env": {"PATH": "/opt/deaf:/usr/bin"}})
    assert "did not take up" in result["msg"]
    assert not host.exists(demo.directory)


def test_a_first_drop_in_that_was_never_loaded_is_loaded(host, demo):
    demo.install()
    host.write(demo.path, LIMIT, "444")
    host.run(["chmod", "555", demo.directory])
    result = demo.override(content=LIMIT)
    assert did(result) == {"changed", "reloaded"}
    assert result["changes"] == [f"systemd has not loaded the files of {demo.name}"]
    assert demo.show("LimitNOFILE") == "4096"


@pytest.mark.parametrize("is_first", [True, False])
def test_a_process_restarted_before_the_reload_is_stale(host, demo, is_first):
    if not is_first:
        host.write(demo.path, "[Service]\nLimitNOFILE=2048\n")
    demo.install()
    host.write(demo.path, LIMIT, "444")
    demo.systemctl("restart")
    assert demo.open_files != 4096
    assert did(demo.override(content=LIMIT, restart=True)) == ALL
    assert demo.open_files == 4096
    assert did(demo.override(content=LIMIT, restart=True)) == set()


def test_a_process_older_than_a_loaded_file_is_stale(host, demo):
    demo.install()
    host.run(f"sleep 0.05; mkdir -m 555 {demo.directory}")
    host.write(demo.path, LIMIT, "444")
    host.run("systemctl daemon-reload")
    assert did(demo.override(content=LIMIT, restart=True)) == {"changed", "restarted"}


def test_a_restart_that_was_put_off_is_made_up_unless_somebody_did_it(host, demo):
    host.write(demo.path, LIMIT)
    pid = demo.install().pid
    demo.override(state="absent")
    assert demo.pid == pid
    assert did(demo.override(state="absent", restart=True)) == {"changed", "restarted"}
    demo.override(content=LIMIT)
    demo.systemctl("restart")
    assert did(demo.override(content=LIMIT, restart=True)) == set()


def test_a_wrong_mode_is_mended_without_a_restart(host, demo):
    host.write(demo.path, LIMIT, "600")
    demo.install()
    assert did(demo.override(content=LIMIT, restart=True)) == {"changed"}
    assert did(demo.override(content=LIMIT, restart=True)) == set()


def test_other_files_only_warn_and_are_left_alone(host, demo):
    theirs = f"{demo.directory}/10-theirs.conf"
    host.write(theirs, "[Service]\nNise=1\nEnvironment=KEY=top%zsecret\n")
    result = demo.install().override(content=LIMIT, restart=True)
    assert [warning.split(": ")[0] for warning in result["warnings"]] == [f"{theirs}:2", f"{theirs}:3"]
    assert "secret" not in json.dumps(result)
    demo.override(state="absent")
    assert host.sh(["ls", "-A", demo.directory]) == "10-theirs.conf"


def test_somebody_elses_unloaded_edit_causes_no_restart(host, demo):
    demo.install().override(content=LIMIT, restart=True)
    host.write(f"{demo.directory}/theirs.conf", "[Service]\nNice=1\n")
    tells_last_reload = host.sh("systemctl show -p UnitsLoadTimestampMonotonic")
    assert did(demo.override(content=LIMIT, restart=True)) == (set() if tells_last_reload else ALL)


def test_a_removal_that_would_break_the_unit_is_refused(host, demo):
    host.write(demo.path, "[Service]\nExecStart=\n")
    host.write(f"{demo.directory}/theirs.conf", SLEEPER)
    assert "would not load" in demo.install(start=False).override(state="absent", fails=True)["msg"]
    assert host.exists(demo.path)


def test_a_stopped_unit_stays_stopped(demo):
    assert did(demo.install(start=False).override(content=LIMIT, restart=True)) == {"changed", "reloaded"}
    assert demo.show("ActiveState") == "inactive"


def test_a_template_restarts_its_running_instances_and_undoes_them_all(host):
    template = Demo(host, "worker@.service").install(start=False)
    instances = [Demo(host, f"worker@{name}.service") for name in ("a\\x2db", "z")]
    for instance in instances:
        instance.systemctl("start")
    assert did(template.override(content=LIMIT, restart=True)) == ALL
    assert did(template.override(content=LIMIT, restart=True)) == set()
    for name in ("a-b", "z"):
        bad = {"LimitNOFILE": 512, "ExecStartPre": f"/usr/bin/test %I != {name}"}
        assert template.override(bad, restart=True, fails=True)["rolled_back"]
        assert [instance.open_files for instance in instances] == [4096, 4096]


def test_a_timer_is_restarted_and_a_slice_is_not(host, demo):
    pid = demo.install(SLEEPER + "Slice=held.slice\n").pid
    assert did(Demo(host, "held.slice").override(sections={"Slice": {"TasksMax": 99}}, restart=True)) == ALL - {
        "restarted"
    }
    timer = Demo(host, demo.name.replace("service", "timer")).install("[Timer]\nOnCalendar=yearly\n")
    assert did(timer.override(sections={"Timer": {"OnBootSec": "1y"}}, restart=True)) == ALL
    assert demo.pid == pid


def test_a_socket_is_restarted_with_the_service_that_holds_it(host, demo):
    socket = Demo(host, demo.name.replace("service", "socket"))
    demo.install(start=False)
    socket.install("[Socket]\nListenStream=/run/old.sock\n")
    demo.systemctl("start")
    assert did(socket.override(sections={"Socket": {"ListenStream": ["", "/run/new.sock"]}}, restart=True)) == ALL
    assert socket.override(sections={"Socket": {"SocketUser": "absent"}}, restart=True, fails=True)["rolled_back"]
    assert f"pid={demo.pid}," in host.sh("ss -Hlxp src /run/new.sock")


def test_a_unit_that_will_not_stop_keeps_its_process_and_its_file(host, demo):
    host.write(demo.path, LIMIT, "444")
    host.run(["chmod", "555", demo.directory])
    pid = demo.install(SLEEPER + "[Unit]\nRefuseManualStop=yes\n").pid
    assert demo.override({"Nice": 1}, restart=True, fails=True)["rolled_back"]
    assert demo.pid == pid
    assert did(demo.override(content=LIMIT, restart=True)) == set()


@pytest.mark.soak
def test_no_unit_of_a_stock_host_raises_a_false_alarm(lab):
    host = lab.boot("stock")
    listed = host.sh("systemctl list-units --all --plain --no-legend; systemctl list-unit-files --no-legend")
    names = {line.split()[0] for line in listed.splitlines()} | {"dev-sda.device", "user-.slice", "scope", "mount"}
    assert len(names) > 150
    args = {"sections": {"Unit": {"Description": "harmless"}}}
    results = {name: host.module("systemd_override", {"unit": name, **args}, check=True) for name in sorted(names)}
    assert {name: result["msg"] for name, result in results.items() if result["failed"]} == {}


def test_the_alias_of_a_masked_unit_is_judged(host):
    alias = Demo(host, "dbus-org.freedesktop.login1.service")
    assert alias.override(sections={"Service": {"Nice": 5}}, how=CHECK)["changed"]
    assert "Nicee" in alias.override(sections={"Service": {"Nicee": 5}}, fails=True)["msg"]


def test_a_scope_is_judged_although_none_loads_from_a_file(host):
    scope = Demo(host, "init.scope")
    result = scope.override(content="[Scope]\nTasksMax=9999\nNice=5\nMemoryMax=4Gi\n[Service]\nUMask=0\n", fails=True)
    assert {fault["place"] for fault in result["faults"]} == {f"content, line {number}" for number in (3, 4, 5)}
    assert did(scope.override(content="[Scope]\nTasksMax=9999\n", restart=True)) == {"changed", "reloaded"}
    assert scope.show("TasksMax") == "9999"


def test_a_generated_unit_is_judged(host):
    host.run("echo 'tmpfs /mnt/scratch tmpfs noauto' >> /etc/fstab && systemctl daemon-reload")
    mount = Demo(host, "mnt-scratch.mount")
    assert "would not load" in mount.override(sections={"Mount": {"Where": "/mnt/other"}}, fails=True)["msg"]
    assert not mount.override(sections={"Mount": {"TimeoutSec": 5}}, how=CHECK)["warnings"]


def test_what_an_earlier_task_would_make_only_warns_in_check_mode(demo):
    assert "did you mean Nice?" in demo.override({"Nise": 5}, fails=True, how=CHECK)["msg"]
    result = demo.install(start=False).override({"ExecStart": "/opt/not-yet"}, how=CHECK)
    assert result["changed"]
    assert "/opt/not-yet is not executable" in result["warnings"][0]


def test_without_a_running_systemd_the_file_is_judged_and_written(demo):
    offline = {"env": {"SYSTEMD_OFFLINE": "1"}}
    assert "did you mean Nice?" in demo.install(start=False).override({"Nise": 5}, fails=True, how=offline)["msg"]
    result = demo.override(content=LIMIT, restart=True, how=offline)
    assert did(result) == {"changed"}
    assert "systemd is not running" in result["warnings"][0]
    assert did(demo.override(content=LIMIT, restart=True, how=offline)) == set()


def test_ansible_shows_and_logs_no_environment_value(lab, host, demo):
    demo.install()
    settings = {"Service": {"Nice": 5, "Environment": {"PROXY": "http://u:hunter%402@proxy"}}}
    tasks = [{"batchyard.hpc.systemd_override": {"unit": demo.name, "sections": settings}}]
    run = playbook([{"hosts": "all", "gather_facts": False, "tasks": tasks}], [lab.inventory()], "--diff", "-vvv")
    assert (run.changed, run.ssh_calls) == (1, 1)
    assert "+Nice=5\n+Environment=PROXY=(hidden)" in run.output
    journal = host.sh("journalctl --sync; journalctl --output=export")
    assert "systemd_override" in journal
    misspelt = demo.override(sections=settings, restrat=True, fails=True)
    assert "hunter" not in run.output + journal + json.dumps(misspelt)
