# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A MoM's mom_priv/config: its settings on each flavour, and which changes a HUP does not bring. Pure."""

import re
from typing import Any, Dict, List, Mapping, NamedTuple

from ..errors import Findings, suggestion
from ..values import clean_text
from . import datatypes, lines
from .datatypes import BOOLEAN
from .declaration import mapping, within
from .table import OPENPBS, TITLES, TORQUE


class Form(NamedTuple):
    pattern: str
    expected: str
    #: It may have several lines.
    repeats: bool = False


FLAG = Form("true|false", "true or false")
NUMBER = Form("-?[0-9]+", "a whole number")
MASK = Form("[0-9]+|0x[0-9a-fA-F]+", "a number such as 255 or 0xff")
FACTOR = Form(r"[0-9]*\.?[0-9]+", "a number")
LOAD = Form(r"[0-9]*\.?[0-9]+( suspend)?", "a load such as 3.5")
PATH = Form("/.*", "an absolute path")
TEXT = Form(".+", "a value")
HOST = Form(r"\S+", "one host name", repeats=True)
LINES = Form(".+", "a value", repeats=True)
USECP = Form(r"\S+:\S+ \S+", 'HOST:DIRECTORY and the local directory, such as "*:/home /home"', repeats=True)
UMASK = Form("0[0-7]{3}|0x[0-9a-fA-F]+|userdefault", 'a mask in quotes, such as "0027", or userdefault')

_BOTH = {
    FACTOR: "cputmult wallmult",
    HOST: "clienthost restricted",
    LOAD: "ideal_load max_load",
    MASK: "logevent",
    NUMBER: "prologalarm",
    PATH: "tmpdir",
    USECP: "usecp",
}
_OWN = {
    OPENPBS: {
        FLAG: """alien_attach alien_kill attach_allow gen_nodefile_on_sister_mom reject_root_scripts restart_background
            report_hook_checksums restart_transmogrify restrict_user vnode_per_numa_node vnodedef_additive""",
        LINES: "action enforce",
        NUMBER: """alps_confirm_empty_timeout alps_confirm_switch_timeout alps_release_timeout job_launch_delay
            max_check_poll max_poll_downtime min_check_poll nrun_factor port restrict_user_maxsysid
            sister_join_job_alarm""",
        PATH: "alps_client checkpoint_path",
        TEXT: """alps_release_jitter alps_release_wait_time jobdir_root kbd_idle momname restrict_user_exceptions
            spool_size suspendsig""",
    },
    TORQUE: {
        FLAG: """attempt_to_make_dir cray_check_rur cuda_visible_devices down_on_error enablemomrestart exec_with_exec
            force_overwrite get_cray_taskstats igncput ignmem ignvmem ignwalltime job_starter_run_privileged
            jobdirectory_sticky login_node mom_oom_immunize node_check_on_job_end node_check_on_job_start
            reduce_prolog_checks reject_job_submission remote_reconfig reporter_mom source_login_batch
            source_login_interactive spool_as_final_name thread_unlink_calls use_smt""",
        HOST: "pbsclient pbsserver",
        LINES: "varattr",
        NUMBER: """check_poll_time checkpoint_interval ext_pwd_retry job_exit_wait_time job_oom_score_adjust
            jobstartblocktime log_file_max_size log_file_roll_depth log_keep_days loglevel max_conn_timeout_micro_sec
            max_join_job_wait_time max_updates_before_sending memory_pressure_duration memory_pressure_threshold
            mom_hierarchy_retry_time resend_join_job_wait_time status_update_time timeout""",
        PATH: "apbasil_path checkpoint_script log_directory presetup_prologue rcp_cmd rcpcmd restart_script xauthpath",
        TEXT: """alias_server_name alloc_par_cmd apbasil_protocol auto_ideal_load auto_max_load checkpoint_run_exe
            configversion job_starter log_file_suffix max_physical_memory max_swap_memory mom_host
            node_check_interval node_check_script nodefile_suffix nospool_dir_list preexec remote_checkpoint_dirs""",
        UMASK: "job_output_file_umask",
    },
}
FORMS = {
    flavor: {f"${name}": form for group in (_BOTH, own) for form, names in group.items() for name in names.split()}
    for flavor, own in _OWN.items()
}
#: A longer line is cut, and its rest is read as another.
LONGEST_LINE = {TORQUE: 118, OPENPBS: 510}
AT_START_ONLY = ("$port", "$momname", "$mom_host", "$log_directory")
#: For each key, its lines. A setting's key has its $, and a static resource's has none.
Wanted = Dict[str, List[str]]


def key_of(line: str) -> str:
    key = "".join(re.findall(r"^\s*([$\w][^\s#]*)", line))
    return key.lower() if key.startswith("$") else key


def value_of(line: str) -> str:
    return " ".join(line.split()[1:])


def meaning(line: str) -> object:
    value = value_of(line).partition(" #")[0]
    is_flag = any(forms.get(key_of(line)) == FLAG for forms in FORMS.values())
    return value.lower() in ("true", "t", "yes", "y", "on", "1") if is_flag else value


def declare(config: Any, resources: Any, flavor: str, findings: Findings) -> Wanted:
    wanted: Wanted = {}
    for name, value in mapping(config, "config", findings).items():
        key, place = "$" + str(name).strip().lstrip("$").lower(), within("config", name)
        form = FORMS[flavor].get(key) or (LINES if value in (None, "", []) else _unknown(key, flavor, place, findings))
        wanted[key] = _lines(key, value, form, flavor, place, findings)
    for name, value in mapping(resources, "resources", findings).items():
        place = within("resources", name)
        if not re.fullmatch(r"[A-Za-z][\w-]*", str(name)) or f"${name}" in FORMS[flavor]:
            findings.fault(place, "expected the name of a resource; a setting belongs in the MoM's config")
        wanted[str(name)] = _lines(str(name), value, LINES, flavor, place, findings)
    return wanted


def _unknown(key: str, flavor: str, place: str, findings: Findings) -> Form:
    """A name like none that we know may be another version's. The MoM then checks it."""
    hint = suggestion(key[1:], (each[1:] for each in FORMS[flavor]))
    owners = [TITLES[other] for other, forms in FORMS.items() if key in forms]
    if owners or hint or not re.fullmatch(r"\$\w+", key):
        findings.fault(
            place, f"{TITLES[flavor]}'s MoM has no such setting" + (f"; only {owners[0]}'s has" if owners else hint)
        )
    else:
        findings.warn(place, f"is not known as a setting of {TITLES[flavor]}'s MoM, which will check it")
    return LINES


def _lines(key: str, given: Any, form: Form, flavor: str, place: str, findings: Findings) -> List[str]:
    items = given if isinstance(given, list) else [] if given is None else [given]
    if any(isinstance(each, (dict, list)) for each in items):
        findings.fault(place, f"expected {form.expected}; put quotes around a value that has a colon")
        return []
    texts = [str(each).lower() if isinstance(each, bool) else clean_text(str(each)) for each in items]
    values = [line.strip() for text in texts for line in text.splitlines() if line.strip()]
    if len(values) > 1 and not form.repeats:
        findings.fault(place, "expected one value, as the MoM uses only the last")
    for number, value in enumerate(values):
        if form == FLAG and any(datatypes.satisfies(BOOLEAN, value, each) for each in ("True", "False")):
            value = values[number] = datatypes.canonical(BOOLEAN, value).lower()  # noqa: PLW2901
        if not re.fullmatch(form.pattern, " ".join(value.split())) or re.search(r"[\x00-\x08]", value):
            findings.fault(place, f"expected {form.expected}, got {value[:80]!r}")
        elif len(f"{key} {value}".encode()) > LONGEST_LINE[flavor]:
            findings.fault(place, f"makes a line of over {LONGEST_LINE[flavor]} characters, which the MoM would cut")
        elif flavor == TORQUE and "#" in value:
            findings.fault(place, "holds a #, from which Torque's MoM reads a comment")
    return [f"{key} {value}" for value in values]


def render(text: str, wanted: Wanted) -> str:
    return lines.edit(text, wanted, key_of, meaning)


def needing_restart(flavor: str, before: str, after: str) -> List[str]:
    """The keys whose change a running MoM would not take from a HUP. OpenPBS's keeps what a line has once set."""
    old, new = (lines.by_key(text, key_of) for text in (before, after))
    found = []
    for key in sorted({*old, *new}):
        was, now = ({meaning(line) for line in each.get(key, [])} for each in (old, new))
        is_gone = was - now if FORMS[flavor].get(key, LINES).repeats else was and not now
        if (key in AT_START_ONLY and was != now) or (flavor == OPENPBS and key.startswith("$") and is_gone):
            found.append(key)
    return found


def exported(text: str, flavor: str, findings: Findings) -> Mapping[str, Dict[str, Any]]:
    """The options ``config`` and ``resources``."""
    found: Dict[str, Dict[str, Any]] = {"config": {}, "resources": {}}
    for key, held in lines.by_key(text, key_of).items():
        form, name = FORMS[flavor].get(key, LINES), key.lstrip("$")
        values = [int(str(each)) if re.fullmatch("[1-9][0-9]*|0", str(each)) else each for each in map(meaning, held)]
        value = values if len(values) > 1 or form in (HOST, USECP) else values[0]
        option, unheard = "config" if key.startswith("$") else "resources", Findings()
        declare(**{"config": {}, "resources": {}, option: {name: value}}, flavor=flavor, findings=unheard)
        if unheard.faults:
            findings.warn("", f"{key} of the MoM's config is left out: {unheard.faults[0].message}.")
        else:
            found[option][name] = value
    return found
