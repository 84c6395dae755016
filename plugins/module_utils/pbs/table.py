# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Every attribute, with a column for each flavour. Validation, comparison and the reference page all read this."""

from typing import Dict, NamedTuple, Optional, Tuple, Union

from .datatypes import (
    BOOLEAN,
    COUNTER,
    DURATION,
    EXECUTION,
    FLAGS,
    FLOAT,
    HOST,
    INTEGER,
    LIMIT,
    LIST,
    QUEUE_TYPE,
    ROUTE,
    SET,
    SIZE,
    STATE,
    STRING,
)

TORQUE, OPENPBS = "torque", "openpbs"
TITLES = {TORQUE: "Torque", OPENPBS: "OpenPBS"}

# These are written NAME.RESOURCE. The value has the resource's type, is a limit on such values, or has any type.
RESOURCE, RESOURCE_LIMIT, KEYED = "per resource", "limit per resource", "per key"
DOTTED = (RESOURCE, RESOURCE_LIMIT, KEYED)

UNREADABLE = "the server does not give it back as it was set, so it cannot be managed"
POWER_STATES = ("Running", "Standby", "Suspend", "Sleep", "Hibernate", "Shutdown")


class Spec(NamedTuple):
    """An attribute on one flavour."""

    type: str
    low: Optional[int] = None
    high: Optional[int] = None
    choices: Tuple[str, ...] = ()
    #: What the server puts there by itself, at once or at its next start.
    default: Optional[str] = None
    #: The one queue type that has the attribute.
    only: str = ""
    can_unset: bool = True
    #: A MoM fills it in.
    reported: bool = False
    create_only: bool = False
    #: Why it cannot be declared.
    refusal: str = ""
    #: Why it may be declared only with the value that the server holds.
    harm: str = ""


Row = Dict[str, Spec]
Column = Union[Spec, str]


def torque(column: Column) -> Row:
    return {TORQUE: Spec(column) if isinstance(column, str) else column}


def openpbs(column: Column) -> Row:
    return {OPENPBS: torque(column)[TORQUE]}


def row(on_torque: Column, on_openpbs: Column) -> Row:
    return {**torque(on_torque), **openpbs(on_openpbs)}


def both(column: Column) -> Row:
    return row(column, column)


SERVER: Dict[str, Row] = {
    "accounting_keep_days": torque(Spec(INTEGER, low=0)),
    "acl_group_hosts": torque(SET),
    "acl_group_sloppy": torque(BOOLEAN),
    "acl_host_enable": both(BOOLEAN),
    "acl_host_moms_enable": openpbs(BOOLEAN),
    "acl_hosts": both(SET),
    "acl_krb_realm_enable": openpbs(BOOLEAN),
    "acl_krb_realms": openpbs(SET),
    "acl_krb_submit_realms": openpbs(SET),
    "acl_logic_or": torque(BOOLEAN),
    "acl_resv_group_enable": openpbs(BOOLEAN),
    "acl_resv_groups": openpbs(SET),
    "acl_resv_host_enable": openpbs(BOOLEAN),
    "acl_resv_hosts": openpbs(SET),
    "acl_resv_user_enable": openpbs(BOOLEAN),
    "acl_resv_users": openpbs(SET),
    "acl_roots": both(SET),
    "acl_user_enable": both(BOOLEAN),
    "acl_user_hosts": torque(SET),
    "acl_users": both(SET),
    "allow_node_submit": torque(BOOLEAN),
    "allow_proxy_user": torque(BOOLEAN),
    "auto_node_np": torque(BOOLEAN),
    "automatic_requeue_exit_code": torque(INTEGER),
    "backfill_depth": openpbs(INTEGER),
    "cgroup_per_task": torque(BOOLEAN),
    "checkpoint_dir": torque(STRING),
    "clone_batch_delay": torque(Spec(INTEGER, low=0)),
    "clone_batch_size": torque(Spec(INTEGER, low=1)),
    "comment": both(STRING),
    "copy_on_rerun": torque(BOOLEAN),
    "cray_enabled": torque(BOOLEAN),
    "cred_renew_cache_period": openpbs(DURATION),
    "cred_renew_enable": openpbs(BOOLEAN),
    "cred_renew_period": openpbs(DURATION),
    "cred_renew_tool": openpbs(STRING),
    "credential_lifetime": torque(Spec(INTEGER, low=1)),
    "default_chunk": openpbs(RESOURCE),
    "default_chunk.ncpus": openpbs(Spec(INTEGER, default="1")),
    "default_gpu_mode": torque(STRING),
    "default_node": both(STRING),
    "default_qdel_arguments": openpbs(STRING),
    "default_qsub_arguments": openpbs(STRING),
    "default_queue": both(STRING),
    "disable_automatic_requeue": torque(BOOLEAN),
    "disable_server_id_check": torque(BOOLEAN),
    "display_job_server_suffix": torque(BOOLEAN),
    "dont_write_nodes_file": torque(BOOLEAN),
    "down_on_error": torque(Spec(BOOLEAN, default="True")),
    "eligible_time_enable": openpbs(Spec(BOOLEAN, default="False")),
    "email_batch_seconds": torque(INTEGER),
    "exit_code_canceled_job": torque(INTEGER),
    "extra_resc": torque(Spec(SET, can_unset=False, harm="Torque 6.1 refuses a change, and then crashes")),
    "flatuid": openpbs(BOOLEAN),
    "ghost_array_recovery": torque(BOOLEAN),
    "gres_modifiers": torque(SET),
    "idle_slot_limit": torque(INTEGER),
    "interactive_jobs_can_roam": torque(BOOLEAN),
    "job_exclusive_on_use": torque(BOOLEAN),
    "job_force_cancel_time": torque(Spec(INTEGER, low=0)),
    "job_full_report_time": torque(INTEGER),
    "job_history_duration": openpbs(DURATION),
    "job_history_enable": openpbs(BOOLEAN),
    "job_log_file_max_size": torque(INTEGER),
    "job_log_file_roll_depth": torque(INTEGER),
    "job_log_keep_days": torque(INTEGER),
    "job_must_report": torque(BOOLEAN),
    "job_nanny": torque(BOOLEAN),
    "job_requeue_timeout": openpbs(DURATION),
    "job_sort_formula": openpbs(STRING),
    "job_start_timeout": torque(Spec(INTEGER, low=1)),
    "job_stat_rate": torque(Spec(INTEGER, low=1, default="300")),
    "job_suffix_alias": torque(STRING),
    "job_sync_timeout": torque(INTEGER),
    "jobscript_max_size": openpbs(SIZE),
    "keep_completed": torque(Spec(INTEGER, low=0, default="300")),
    "kill_delay": torque(Spec(INTEGER, low=0)),
    "legacy_vmem": torque(BOOLEAN),
    "lock_file": torque(STRING),
    "lock_file_check_time": torque(Spec(INTEGER, low=0)),
    "lock_file_update_time": torque(Spec(INTEGER, low=0)),
    "log_events": row(Spec(INTEGER, low=0, default="2047"), Spec(INTEGER, default="511")),
    "log_file_max_size": torque(Spec(INTEGER, low=0)),
    "log_file_roll_depth": torque(Spec(INTEGER, low=1)),
    "log_keep_days": torque(Spec(INTEGER, low=0)),
    "log_level": torque(Spec(INTEGER, low=0)),
    "mail_body_fmt": torque(STRING),
    "mail_domain": torque(STRING),
    "mail_from": both(Spec(STRING, default="adm")),
    "mail_subject_fmt": torque(STRING),
    "mailer": openpbs(Spec(STRING, default="/usr/sbin/sendmail")),
    "managers": both(SET),
    "max_array_size": openpbs(Spec(INTEGER, default="10000")),
    "max_concurrent_provision": openpbs(Spec(INTEGER, default="5")),
    "max_group_res": openpbs(RESOURCE),
    "max_group_res_soft": openpbs(RESOURCE),
    "max_group_run": row(Spec(INTEGER, low=0), INTEGER),
    "max_group_run_soft": openpbs(INTEGER),
    "max_job_array_size": torque(Spec(INTEGER, low=0)),
    "max_job_sequence_id": openpbs(Spec(INTEGER, default="9999999")),
    "max_queued": openpbs(LIMIT),
    "max_queued_res": openpbs(RESOURCE_LIMIT),
    "max_run": openpbs(LIMIT),
    "max_run_res": openpbs(RESOURCE_LIMIT),
    "max_run_res_soft": openpbs(RESOURCE_LIMIT),
    "max_run_soft": openpbs(LIMIT),
    "max_running": row(Spec(INTEGER, low=0), INTEGER),
    "max_slot_limit": torque(Spec(INTEGER, low=0)),
    "max_threads": torque(INTEGER),
    "max_user_queuable": torque(INTEGER),
    "max_user_res": openpbs(RESOURCE),
    "max_user_res_soft": openpbs(RESOURCE),
    "max_user_run": row(Spec(INTEGER, low=0), INTEGER),
    "max_user_run_soft": openpbs(INTEGER),
    "min_threads": torque(INTEGER),
    "moab_array_compatible": torque(Spec(BOOLEAN, default="True")),
    "mom_job_sync": torque(Spec(BOOLEAN, default="True")),
    "next_job_number": torque(Spec(COUNTER, low=0, default="0", can_unset=False)),
    "no_mail_force": torque(BOOLEAN),
    "node_check_rate": torque(Spec(INTEGER, low=10, default="150", can_unset=False)),
    "node_fail_requeue": openpbs(Spec(INTEGER, default="310")),
    "node_group_enable": openpbs(BOOLEAN),
    "node_group_key": openpbs(LIST),
    "node_pack": both(BOOLEAN),
    "node_ping_rate": torque(Spec(INTEGER, low=10)),
    "node_submit_exceptions": torque(SET),
    "node_suffix": torque(STRING),
    "note_append_on_error": torque(Spec(BOOLEAN, default="True")),
    "np_default": torque(Spec(INTEGER, low=0)),
    "nppcu": torque(Spec(INTEGER, default="1")),
    "operators": both(SET),
    "owner_purge": torque(BOOLEAN),
    "pass_cpu_clock": torque(BOOLEAN),
    "pbs_license_info": openpbs(STRING),
    "pbs_license_linger_time": openpbs(Spec(INTEGER, default="31536000")),
    "pbs_license_max": openpbs(Spec(INTEGER, default="2147483647")),
    "pbs_license_min": openpbs(Spec(INTEGER, default="0")),
    "pnames": openpbs(LIST),
    "poll_jobs": torque(Spec(BOOLEAN, default="True")),
    "python_restart_max_hooks": openpbs(INTEGER),
    "python_restart_max_objects": openpbs(INTEGER),
    "python_restart_min_interval": openpbs(DURATION),
    "query_other_jobs": row(BOOLEAN, Spec(BOOLEAN, default="True")),
    "queue_centric_limits": torque(BOOLEAN),
    "queued_jobs_threshold": openpbs(LIMIT),
    "queued_jobs_threshold_res": openpbs(RESOURCE_LIMIT),
    "record_job_info": torque(BOOLEAN),
    "record_job_script": torque(BOOLEAN),
    "require_cred": openpbs(STRING),
    "require_cred_enable": openpbs(BOOLEAN),
    "reserve_retry_init": openpbs(INTEGER),
    "reserve_retry_time": openpbs(INTEGER),
    "resources_available": both(RESOURCE),
    "resources_available.nodect": torque(Spec(INTEGER, low=1)),
    "resources_cost": both(Spec(RESOURCE, refusal=UNREADABLE)),
    "resources_default": both(RESOURCE),
    "resources_default.ncpus": openpbs(Spec(INTEGER, default="1")),
    "resources_default.nodect": torque(Spec(INTEGER, low=1)),
    "resources_default.nodes": torque(Spec(STRING, low=1)),
    "resources_max": both(RESOURCE),
    "restrict_res_to_release_on_suspend": openpbs(LIST),
    "resv_enable": openpbs(Spec(BOOLEAN, default="True")),
    "resv_post_processing_time": openpbs(DURATION),
    "rpp_highwater": openpbs(INTEGER),
    "rpp_max_pkt_check": openpbs(INTEGER),
    "rpp_retry": openpbs(INTEGER),
    "sched_version": torque(STRING),
    "scheduler_iteration": row(Spec(INTEGER, low=1, can_unset=False), Spec(INTEGER, default="600")),
    "scheduling": row(BOOLEAN, Spec(BOOLEAN, default="True")),
    "sendmail_path": torque(STRING),
    "server_name": torque(STRING),
    "show_hidden_attribs": openpbs(BOOLEAN),
    "submit_hosts": torque(SET),
    "sync_mom_hookfiles_timeout": openpbs(INTEGER),
    "system_cost": both(INTEGER),
    "tcp_incoming_timeout": torque(INTEGER),
    "tcp_timeout": torque(Spec(INTEGER, low=1, default="300")),
    "thread_idle_seconds": torque(INTEGER),
    "timeout_for_job_delete": torque(Spec(INTEGER, default="120")),
    "timeout_for_job_requeue": torque(Spec(INTEGER, default="120")),
    "tokens": torque(LIST),
    "use_jobs_subdirs": torque(BOOLEAN),
}

QUEUE: Dict[str, Row] = {
    "acl_group_enable": both(BOOLEAN),
    "acl_group_sloppy": torque(BOOLEAN),
    "acl_groups": both(SET),
    "acl_host_enable": both(BOOLEAN),
    "acl_hosts": both(SET),
    "acl_logic_or": torque(BOOLEAN),
    "acl_user_enable": both(BOOLEAN),
    "acl_users": both(SET),
    "alt_router": both(Spec(BOOLEAN, only=ROUTE)),
    "backfill_depth": openpbs(Spec(INTEGER, only=EXECUTION)),
    "checkpoint_defaults": torque(Spec(STRING, only=EXECUTION)),
    "checkpoint_dir": torque(Spec(STRING, only=EXECUTION)),
    "checkpoint_min": row(Spec(INTEGER, low=0, only=EXECUTION), Spec(INTEGER, only=EXECUTION)),
    "comment": openpbs(STRING),
    "default_chunk": openpbs(Spec(RESOURCE, only=EXECUTION)),
    "disallowed_types": torque(SET),
    "enabled": both(BOOLEAN),
    "features_required": torque(STRING),
    "from_route_only": both(BOOLEAN),
    "ghost_queue": torque(BOOLEAN),
    "hostlist": torque(SET),
    "is_transit": torque(Spec(BOOLEAN, only=EXECUTION)),
    "keep_completed": torque(Spec(INTEGER, low=0, only=EXECUTION)),
    "kill_delay": row(Spec(INTEGER, low=0, only=EXECUTION), Spec(INTEGER, only=EXECUTION)),
    "max_array_size": openpbs(INTEGER),
    "max_group_res": openpbs(Spec(RESOURCE, only=EXECUTION)),
    "max_group_res_soft": openpbs(Spec(RESOURCE, only=EXECUTION)),
    "max_group_run": row(Spec(INTEGER, low=0, only=EXECUTION), Spec(INTEGER, only=EXECUTION)),
    "max_group_run_soft": openpbs(Spec(INTEGER, only=EXECUTION)),
    "max_queuable": row(Spec(INTEGER, low=1), INTEGER),
    "max_queued": openpbs(LIMIT),
    "max_queued_res": openpbs(RESOURCE_LIMIT),
    "max_report": torque(INTEGER),
    "max_run": openpbs(Spec(LIMIT, only=EXECUTION)),
    "max_run_res": openpbs(Spec(RESOURCE_LIMIT, only=EXECUTION)),
    "max_run_res_soft": openpbs(Spec(RESOURCE_LIMIT, only=EXECUTION)),
    "max_run_soft": openpbs(Spec(LIMIT, only=EXECUTION)),
    "max_running": row(Spec(INTEGER, low=1), INTEGER),
    "max_user_queuable": torque(Spec(INTEGER, low=1)),
    "max_user_res": openpbs(Spec(RESOURCE, only=EXECUTION)),
    "max_user_res_soft": openpbs(Spec(RESOURCE, only=EXECUTION)),
    "max_user_run": row(Spec(INTEGER, low=0, only=EXECUTION), Spec(INTEGER, only=EXECUTION)),
    "max_user_run_soft": openpbs(Spec(INTEGER, only=EXECUTION)),
    "node_group_key": openpbs(Spec(LIST, only=EXECUTION)),
    "partition": openpbs(STRING),
    "Priority": row(Spec(INTEGER, low=0), Spec(INTEGER, low=-1024, high=1023)),
    "queue_type": row(QUEUE_TYPE, Spec(QUEUE_TYPE, can_unset=False)),
    "queued_jobs_threshold": openpbs(LIMIT),
    "queued_jobs_threshold_res": openpbs(RESOURCE_LIMIT),
    "rendezvous_retry": both(Spec(INTEGER, only=EXECUTION)),
    "req_information_default": torque(KEYED),
    "req_information_max": torque(KEYED),
    "req_information_min": torque(KEYED),
    "require_cred": openpbs(STRING),
    "require_cred_enable": openpbs(BOOLEAN),
    "required_login_property": torque(STRING),
    "reserved_expedite": both(Spec(INTEGER, only=EXECUTION)),
    "reserved_sync": both(Spec(INTEGER, only=EXECUTION)),
    "resources_available": both(Spec(RESOURCE, only=EXECUTION)),
    "resources_available.nodect": torque(Spec(INTEGER, low=1, only=EXECUTION)),
    "resources_default": both(RESOURCE),
    "resources_default.nice": torque(Spec(INTEGER, low=0)),
    "resources_default.nodect": torque(Spec(INTEGER, low=1)),
    "resources_max": both(RESOURCE),
    "resources_max.nice": torque(Spec(INTEGER, low=1)),
    "resources_max.nodect": torque(Spec(INTEGER, low=1)),
    "resources_min": both(RESOURCE),
    "resources_min.nice": torque(Spec(INTEGER, low=1)),
    "restartable": torque(BOOLEAN),
    "route_destinations": both(Spec(LIST, only=ROUTE)),
    "route_held_jobs": both(Spec(BOOLEAN, only=ROUTE)),
    "route_lifetime": row(Spec(INTEGER, low=0, only=ROUTE), Spec(INTEGER, only=ROUTE)),
    "route_retry_time": row(Spec(INTEGER, low=0, only=ROUTE), Spec(INTEGER, only=ROUTE)),
    "route_waiting_jobs": both(Spec(BOOLEAN, only=ROUTE)),
    "started": both(BOOLEAN),
}

NODE: Dict[str, Row] = {
    "acl": torque(Spec(LIST, can_unset=False)),
    "comment": openpbs(STRING),
    "current_aoe": openpbs(Spec(STRING, reported=True)),
    "current_eoe": openpbs(Spec(STRING, reported=True)),
    "gpu_status": torque(Spec(STRING, can_unset=False, reported=True)),
    "gpus": torque(Spec(INTEGER, low=1, default="0", can_unset=False)),
    "in_multivnode_host": openpbs(Spec(INTEGER, reported=True)),
    "max_group_run": openpbs(INTEGER),
    "max_running": openpbs(INTEGER),
    "max_user_run": openpbs(INTEGER),
    "mic_status": torque(Spec(STRING, can_unset=False, reported=True)),
    "mics": torque(Spec(INTEGER, can_unset=False, reported=True)),
    "Mom": openpbs(Spec(HOST, can_unset=False, create_only=True)),
    "mom_manager_port": torque(Spec(INTEGER, default="15003", can_unset=False)),
    "mom_service_port": torque(Spec(INTEGER, default="15002", can_unset=False)),
    "no_multinode_jobs": openpbs(BOOLEAN),
    "no_tasks": openpbs(BOOLEAN),
    "note": torque(STRING),
    "np": torque(Spec(INTEGER, low=1, default="1", can_unset=False)),
    "ntype": torque(Spec(STRING, default="cluster", can_unset=False, choices=("cluster",))),
    "num_node_boards": torque(Spec(INTEGER, refusal=UNREADABLE)),
    "numa_board_str": torque(Spec(STRING, refusal=UNREADABLE)),
    "numa_gpu_node_str": torque(Spec(STRING, refusal=UNREADABLE)),
    "partition": openpbs(STRING),
    "pnames": openpbs(Spec(LIST, reported=True)),
    "Port": openpbs(Spec(INTEGER, default="15002", can_unset=False, create_only=True)),
    "power_provisioning": openpbs(BOOLEAN),
    "power_state": torque(Spec(STRING, can_unset=False, reported=True, choices=POWER_STATES)),
    "poweroff_eligible": openpbs(BOOLEAN),
    "Priority": openpbs(Spec(INTEGER, low=-1024, high=1023)),
    "properties": torque(SET),
    "provision_enable": openpbs(BOOLEAN),
    "queue": openpbs(STRING),
    "requestid": torque(Spec(STRING, can_unset=False)),
    "resources_available": openpbs(RESOURCE),
    "resources_available.arch": openpbs(Spec(STRING, reported=True)),
    "resources_available.host": openpbs(Spec(STRING, can_unset=False, create_only=True)),
    "resources_available.mem": openpbs(Spec(SIZE, reported=True)),
    "resources_available.ncpus": openpbs(Spec(INTEGER, low=0, can_unset=False, reported=True)),
    "resources_available.vmem": openpbs(Spec(SIZE, reported=True)),
    "resv_enable": openpbs(Spec(BOOLEAN, default="True")),
    "state": both(Spec(STATE, can_unset=False)),
    "status": torque(Spec(STRING, refusal=UNREADABLE)),
    "TTL": torque(Spec(STRING, can_unset=False)),
    "vnode_pool": openpbs(Spec(INTEGER, reported=True)),
}

_ON_SERVER = "it is one value with the server's attribute of that name, so declare it there"
_FIXED = "the default scheduler's cannot be changed"
#: OpenPBS's ``sched default``.
SCHED: Dict[str, Row] = {
    "attr_update_period": openpbs(Spec(INTEGER, low=0)),
    "comment": openpbs(STRING),
    "do_not_span_psets": openpbs(BOOLEAN),
    "job_run_wait": openpbs(Spec(STRING, default="runjob_hook", choices=("execjob_hook", "runjob_hook", "none"))),
    "job_sort_formula": openpbs(STRING),
    "job_sort_formula_threshold": openpbs(FLOAT),
    "log_events": openpbs(Spec(INTEGER, low=0, default="767")),
    "only_explicit_psets": openpbs(BOOLEAN),
    "opt_backfill_fuzzy": openpbs(STRING),
    "partition": openpbs(Spec(STRING, refusal=_FIXED)),
    "preempt_order": openpbs(Spec(STRING, default="SCR")),
    "preempt_prio": openpbs(Spec(LIST, default="express_queue, normal_jobs")),
    "preempt_queue_prio": openpbs(Spec(INTEGER, default="150")),
    "preempt_sort": openpbs(Spec(STRING, default="min_time_since_start", choices=("min_time_since_start",))),
    "preempt_targets_enable": openpbs(BOOLEAN),
    "sched_cycle_length": openpbs(Spec(DURATION, default="00:20:00")),
    "sched_host": openpbs(Spec(STRING, refusal=_FIXED)),
    "sched_log": openpbs(Spec(STRING, refusal=_FIXED)),
    "sched_preempt_enforce_resumption": openpbs(BOOLEAN),
    "sched_priv": openpbs(Spec(STRING, refusal=_FIXED)),
    "scheduler_iteration": openpbs(Spec(INTEGER, refusal=_ON_SERVER)),
    "scheduling": openpbs(Spec(BOOLEAN, refusal=_ON_SERVER)),
    "server_dyn_res_alarm": openpbs(Spec(INTEGER, low=0, default="30")),
    "throughput_mode": openpbs(Spec(BOOLEAN, refusal="it is the former form of job_run_wait, so declare that")),
}

#: What only the server writes. A row above wins over a name here.
READ_ONLY = {
    "server": """
        has_runjob_hook license_count net_counter pbs_version power_provisioning provision_enable provision_timeout
        resources_assigned server_host server_state state_count total_jobs
    """,
    "sched": "pbs_version sched_port sched_user state",
    "queue": "ctime hasnodes mtime resources_assigned state_count total_jobs",
    "node": """
        dedicated_cores dedicated_numa_nodes dedicated_sockets dedicated_threads jobs last_state_change_time
        last_used_time license license_info maintenance_jobs ntype pbs_version pcpus resources_assigned
        resources_available.vnode resv server_instance_id sharing topology_info total_cores total_numa_nodes
        total_sockets total_threads
    """,
}

TORQUE_RESOURCES = {
    DURATION: "cput mppt mpptime pcput pmppt walltime",
    INTEGER: """
        cpupercent energy_used gpus mics mppdepth mppe mppnodect mppnppn mppwidth mta mtb mtc mtd mte mtf mtg mth
        ncpus nice nodect nodemask procct size srfs_assist taskspn
    """,
    SIZE: "file maxmem mem mppmem pf pmem ppf psds pvmem sds srfs_big srfs_fast srfs_tmp vmem",
    STRING: """
        advres arch cpaadmincookie cpaalloccookie cpapartitionid cpuclock ddisk deadline depend dmem epilogue
        feature flags gattr geometry gmetric gres host hostlist image jgroup jobflags latency loglevel
        minpreempttime minprocspeed minwclimit mpparch mpphost mpplabel mpplabels mppnodes naccesspolicy
        nallocpolicy neednodes nodes nodeset opsys os other partition pe_mask pref procs procs_bitmap prologue qos
        queuejob reqattr retrycc retrycount rmtype select sid signal software spriority stagein subnode subnode_list
        taskdistpolicy template termsig termtime tid tokens tpn trig trl var vcores wcrequeue
    """,
}

OPENPBS_RESOURCES = {
    BOOLEAN: "accelerator",
    DURATION: "cput max_walltime min_walltime pcput soft_walltime walltime",
    FLOAT: "energy",
    INTEGER: """
        cpupercent hpm mpiprocs naccelerators nchunk ncpus nice nodect ompthreads pcap_accelerator pcap_node
        ssinodes start_time
    """,
    LIST: "accelerator_group aoe eoe preempt_targets resc vntype",
    SIZE: "accelerator_memory file hbmem mem pmem pvmem vmem",
    STRING: """
        accelerator_model arch exec_vnode host nodemask nodes partition pe_mask pgov place pstate select site
        software vnode
    """,
}

#: The types of an OpenPBS custom resource.
CUSTOM_TYPES = {
    "boolean": BOOLEAN,
    "float": FLOAT,
    "long": INTEGER,
    "size": SIZE,
    "string": STRING,
    "string_array": LIST,
}
CUSTOM_RESOURCE: Dict[str, Row] = {
    "flag": openpbs(FLAGS),
    "type": openpbs(Spec(STRING, can_unset=False, choices=tuple(CUSTOM_TYPES))),
}

ROWS = {"resource": CUSTOM_RESOURCE, "queue": QUEUE, "server": SERVER, "node": NODE, "sched": SCHED}

#: Names in Quattor's schema that no server knows. One that maps to nothing is ignored.
ALIASES = {
    ("queue", "alter_router"): "alt_router",
    ("queue", "disallowed"): "disallowed_types",
    ("server", "mail_uid"): "",
}

#: The same thing under its Torque name and its OpenPBS name.
EQUIVALENTS = {
    "server": (
        ("keep_completed", "job_history_duration"),
        ("max_job_array_size", "max_array_size"),
        ("max_user_queuable", "max_queued"),
        ("max_user_run", "max_run"),
        ("sendmail_path", "mailer"),
    ),
    "queue": (("max_user_queuable", "max_queued"), ("max_user_run", "max_run")),
    "node": (
        ("gpus", "resources_available.ngpus"),
        ("mom_service_port", "Port"),
        ("note", "comment"),
        ("np", "resources_available.ncpus"),
        ("properties", "resources_available.NAME, with a custom resource"),
    ),
}

#: One OpenPBS setting under two names. Setting the old name sets both, and setting the new one unsets the old.
OLD_RETRY, NEW_RETRY = "reserve_retry_init", "reserve_retry_time"

#: Attributes that OpenPBS overwrites when another one is set.
SIDE_EFFECTS = {
    "resources_default.nodes": ("resources_default.ncpus", "resources_default.nodect"),
    OLD_RETRY: (NEW_RETRY,),
}

#: OpenPBS takes none of these, on the server or any queue, beside an attribute of the type "limit".
OLD_LIMITS = (
    "max_group_res",
    "max_group_res_soft",
    "max_group_run",
    "max_group_run_soft",
    "max_queuable",
    "max_running",
    "max_user_res",
    "max_user_res_soft",
    "max_user_run",
    "max_user_run_soft",
)

#: Attributes that name a node or a queue, or forbid making one, and so are set once all of those exist.
AFTER_NODES = ("node_submit_exceptions", "dont_write_nodes_file")
AFTER_QUEUES = ("resources_default.preempt_targets",)

#: Where each flavour keeps the reason why a node is offline.
NOTE = {TORQUE: "note", OPENPBS: "comment"}
#: What Torque keeps in server_priv/nodes.
NODES_FILE = ("TTL", "acl", "gpus", "mom_manager_port", "mom_service_port", "np", "properties", "requestid")
