"""One host with real accounting, and a sacctmgr in front of the real one that counts commands and can fail."""

import difflib
import re

from tests.hosts import accounting
from tests.hosts.host import wait_for
from tests.integration.accounting import rows

#: BREAK_AT=N HOW=fail refuses the Nth command that writes, each time that it comes. HOW=lie only claims to run it.
SPY = """#!/bin/sh
case "$2" in add|modify|delete|remove)
    printf '%s\\0' "$*" >> /run/sent
    if [ "$(tr -cd '\\0' < /run/sent | wc -c)" = "$BREAK_AT" ]; then printf %s "$*" > /run/broken; fi
    if [ -n "$BREAK_AT" ] && [ "$(cat /run/broken 2>/dev/null)" = "$*" ]; then
        case "$HOW" in
            fail) echo " Nothing modified" >&2; exit 1;;
            lie) exit 0;;
            kill) /usr/bin/sacctmgr "$@"; kill -9 $PPID; exit;;
            outage) systemctl stop slurmdbd;;
        esac
    fi
esac
exec /usr/bin/sacctmgr "$@"
"""
#: Far quicker than an empty database, in which slurmdbd would have to make its tables again.
CLEAR = """
squeue -h -o %i | xargs -r scancel; while [ -n "$(squeue -h)" ]; do sleep 0.2; done
systemctl stop slurmctld slurmdbd; rm -rf /var/lib/batchyard
mariadb slurm_acct_db < /root/empty.sql
systemctl reset-failed; systemctl start slurmdbd
until sacctmgr -n list cluster >/dev/null 2>&1; do sleep 0.1; done
systemctl start slurmctld
"""
SAVE = r"""
mariadb-dump --no-create-info slurm_acct_db qos_table acct_table user_table acct_coord_table lab_{assoc,job}_table |
    sed 's/^LOCK TABLES \(.*\) WRITE;/& DELETE FROM \1;/' > /root/empty.sql
"""


class Database:
    def __init__(self, lab):
        self.host = accounting.boot(lab)
        self.host.write("/opt/spy/sacctmgr", SPY, mode="755")
        self.host.sh(SAVE)
        self.is_new = tuple(map(int, re.findall(r"\d+", self.host.sh("sinfo -V"))[:2])) >= (23, 11)
        self.empty = self.rows()

    def clear(self):
        if self.rows() != self.empty or self.host.sh("squeue -h"):
            self.host.sh(CLEAR)
            self.wait_for_controller()

    def wait_for_controller(self):
        wait_for(lambda: "6817" in self.sacctmgr("-nP list cluster format=ControlPort"), "the controller")
        wait_for(lambda: self.host.run("sinfo -h -o %T", check=False).stdout.strip() in ("idle", "mixed"), "the node")

    def rows(self):
        return rows.read(self.host)

    def sacctmgr(self, *lines):
        return self.host.sh(" && ".join(f"sacctmgr -i {line}" for line in lines))

    def run(self, options, break_at=0, how="", **more):
        """The module's result, with the commands that wrote as ``sent``. None if it was killed."""
        self.host.sh("rm -f /run/broken; : > /run/sent")
        env = {"PATH": "/opt/spy:/usr/sbin:/usr/bin", "BREAK_AT": break_at or "", "HOW": how, **accounting.CACHED}
        result = self.host.module("slurm_accounting", options, env=env, kill_at=10**6 if how == "kill" else 0, **more)
        sent = [command.removeprefix("-inP ") for command in self.host.read("/run/sent").split("\0")[:-1]]
        return result and {**result, "sent": sent}

    def apply(self, **options):
        """It must take just the commands that it planned, and a second run none."""
        result = self.run(options)
        assert not result["failed"], result["msg"]
        assert result["sent"] == result["commands"], "\n".join(difflib.ndiff(result["commands"], result["sent"]))
        self.assert_unchanged(**options)
        return result

    def assert_unchanged(self, **options):
        result = self.run(options)
        assert (result.get("msg"), result["changed"], result["sent"]) == (None, False, [])

    def refusal(self, **options):
        result = self.run(options)
        assert (result["failed"], result["changed"], result["sent"]) == (True, False, [])
        return result["msg"]

    def export(self):
        return self.host.module("slurm_accounting_info", {})["config"]["slurm_accounting"]

    def submit(self, user, options="--hold"):
        """A job's id, or else the words of the refusal."""
        done = self.host.run(f"sbatch --parsable -o /dev/null {options} --wrap='sleep 600'", user=user, check=False)
        return int(done.stdout) if done.returncode == 0 else done.stderr

    def can_submit(self, user, options=""):
        return self.host.run(f"sbatch --test-only {options} --wrap=true", user=user, check=False).returncode == 0
