#!/bin/sh
# Lays the stand-in out in a throwaway host as a package would: installed, not started. Usage: install.sh FLAVOR
set -eu
flavor=$1
here=$(cd "$(dirname "$0")" && pwd)

unit() {
    printf '[Unit]\nStartLimitIntervalSec=0\n[Service]\nType=%s\nExecStart=%s\n%b[Install]\nWantedBy=multi-user.target\n' \
        "$2" "$3" "${4:-}" > "/etc/systemd/system/$1.service"
}

program() {
    cat > "$prefix/sbin/$1" <<END
#!/usr/bin/python3 -IS
import sys
sys.path.insert(0, "$(dirname "$here")")
from pbs import $2
$2.main("$flavor", *sys.argv[1:])
END
    chmod 755 "$prefix/sbin/$1"
}

prefix=/opt/pbs home=/var/spool/pbs
[ "$flavor" = openpbs ] || prefix=/usr home=/var/spool/torque
mkdir -p $prefix/bin $prefix/sbin $home/server_priv $home/sched_priv $home/mom_priv/jobs
printf 'PATH=/bin:/usr/bin\n' > $home/pbs_environment
printf '# The policy.\nby_queue: True prime\nresources: "ncpus, mem, host"\nfair_share: false\tALL\n' > $home/sched_priv/sched_config

if [ "$flavor" = torque ]; then
    mkdir -p $home/server_priv/queues $home/server_priv/jobs
    echo '## The nodes, one a line.' > $home/server_priv/nodes
    hostname > $home/server_name
    unit trqauthd simple "/usr/bin/sleep infinity"
    unit pbs_server simple "$prefix/sbin/pbs_server -F -d $home"
    unit pbs_mom simple "$prefix/sbin/pbs_mom -F -d $home"
    unit pbs_sched forking "$prefix/sbin/pbs_sched"
else
    mkdir -p $home/server_priv/hooks $prefix/etc
    cp $home/sched_priv/sched_config $prefix/etc/pbs_sched_config
    printf 'PBS_SERVER=%s\nPBS_START_SERVER=1\nPBS_START_SCHED=1\nPBS_START_MOM=0\nPBS_EXEC=%s\nPBS_HOME=%s\n' \
        "$(hostname)" $prefix $home > /etc/pbs.conf
    ln -s /usr/bin/python3 $prefix/bin/pbs_python
    # One unit holds all the daemons, and its reload starts those that are missing.
    unit pbs forking "/bin/sh $here/start.sh" "GuessMainPID=no\nExecReload=/bin/sh $here/start.sh\n"
fi

for command in qmgr qstat pbsnodes qsub qrun qrls qselect qdel qterm; do
    install "$here/client.py" $prefix/bin/$command
done
program pbs_server daemon
program pbs_mom mom
program pbs_sched sched
systemctl daemon-reload
