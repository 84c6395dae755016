"""What the database holds, read from MariaDB itself, so that no test judges the module by its own reader."""

from xml.etree import ElementTree

TABLES = ("qos_table", "acct_table", "user_table", "acct_coord_table", "{cluster}_assoc_table")
_SHARED = {
    "GrpJobs": "grp_jobs",
    "GrpJobsAccrue": "grp_jobs_accrue",
    "GrpSubmitJobs": "grp_submit_jobs",
    "GrpWall": "grp_wall",
    "GrpTRES": "grp_tres",
    "GrpTRESMins": "grp_tres_mins",
    "GrpTRESRunMins": "grp_tres_run_mins",
    "MaxTRESPerJob": "max_tres_pj",
    "MaxTRESPerNode": "max_tres_pn",
    "MaxTRESMinsPerJob": "max_tres_mins_pj",
    "MinPrioThresh": "min_prio_thresh",
    "Priority": "priority",
}
ASSOCIATION = {
    **_SHARED,
    "Fairshare": "shares",
    "MaxJobs": "max_jobs",
    "MaxJobsAccrue": "max_jobs_accrue",
    "MaxWall": "max_wall_pj",
    "MaxSubmitJobs": "max_submit_jobs",
    "Comment": "comment",
}
QOS = {
    **_SHARED,
    "Description": "description",
    "Flags": "flags",
    "GraceTime": "grace_time",
    "PreemptMode": "preempt_mode",
    "PreemptExemptTime": "preempt_exempt_time",
    "UsageFactor": "usage_factor",
    "UsageThreshold": "usage_thres",
    "LimitFactor": "limit_factor",
    "MaxWall": "max_wall_duration_per_job",
    "MinTRESPerJob": "min_tres_pj",
    "MaxJobsPerUser": "max_jobs_per_user",
    "MaxJobsPerAccount": "max_jobs_pa",
    "MaxJobsAccruePerUser": "max_jobs_accrue_pu",
    "MaxJobsAccruePerAccount": "max_jobs_accrue_pa",
    "MaxSubmitJobsPerUser": "max_submit_jobs_per_user",
    "MaxSubmitJobsPerAccount": "max_submit_jobs_pa",
    "MaxTRESPerUser": "max_tres_pu",
    "MaxTRESPerAccount": "max_tres_pa",
    "MaxTRESRunMinsPerUser": "max_tres_run_mins_pu",
    "MaxTRESRunMinsPerAccount": "max_tres_run_mins_pa",
}
#: What a column holds while its key is unset, beside NULL and nothing.
_UNSET = {"shares": "1", "flags": "0", "grace_time": "0", "preempt_mode": "0", "usage_factor": "1"}


def _tables(host, cluster):
    queries = "".join(f"SELECT * FROM `{table.format(cluster=cluster)}` WHERE deleted = 0;" for table in TABLES)
    text = host.sh("mariadb --xml --default-character-set=utf8mb4 slurm_acct_db", stdin=queries)
    documents = [ElementTree.fromstring(f"<?xml{part}") for part in text.split("<?xml")[1:]]
    return [[{field.get("name"): field.text or "" for field in row} for row in document] for document in documents]


def _values(row, columns):
    values = {key: row.get(column, "") for key, column in columns.items()}
    for key in (key for key in values if "TRES" in key):
        values[key] = ",".join(sorted(filter(None, values[key].split(","))))
    return {key: value for key, value in values.items() if value != _UNSET.get(columns[key])}


def read(host, cluster="lab"):
    """By ``("qos", NAME)``, ``("account", NAME)``, ``("user", NAME)`` and ``("row", USER, ACCOUNT, PARTITION)``."""
    qos, accounts, users, coordinators, associations = _tables(host, cluster)
    names = {row["id"]: row["name"] for row in qos}

    def named(ids):
        return ",".join(sorted(each.rstrip("0123456789") + names[each.lstrip("+-")] for each in ids.split(",") if each))

    rows = {("qos", row["name"]): {**_values(row, QOS), "Preempt": named(row["preempt"])} for row in qos}
    for values in rows.values():
        values["Priority"] = values["Priority"].lstrip("0")
    for row in accounts:
        own = ",".join(sorted(each["user"] for each in coordinators if each["acct"] == row["name"]))
        texts = {"Description": row["description"], "Organization": row["organization"]}
        rows["account", row["name"]] = {**texts, **_values(row, {"Flags": "flags"}), "Coordinators": own}
    for row in users:
        defaults = {each["acct"] for each in associations if each["user"] == row["name"] and each["is_def"] == "1"}
        level = {"2": "Operator", "3": "Administrator"}.get(row["admin_level"])
        rows["user", row["name"]] = {"DefaultAccount": ",".join(sorted(defaults)), "AdminLevel": level}
    for row in associations:
        ref = ("row", row["user"], row["acct"], row["partition"]) if row["user"] else ("account", row["acct"])
        rows.setdefault(ref, {}).update(_values(row, ASSOCIATION), Parent=row["parent_acct"])
        rows[ref].update(QOS=named(row["qos"] + row["delta_qos"]), DefaultQOS=names.get(row["def_qos_id"]))
    return {ref: {key: value for key, value in values.items() if value} for ref, values in rows.items()}
