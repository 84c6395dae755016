#!/bin/sh
# Lays the stand-in out in a throwaway host as a package would: installed, not started. Usage: install.sh FLAVOR
set -eu
flavor=$1
here=$(cd "$(dirname "$0")" && pwd)

unit() {
    printf '[Unit]\nStartLimitIntervalSec=0\n[Service]\nType=%s\nExecStart=%s\n[Install]\nWantedBy=multi-user.target\n' \
        "$2" "$3" > "/etc/systemd/system/$1.service"
}

if [ "$flavor" = torque ]; then
    prefix=/usr home=/var/spool/torque
    mkdir -p $home/server_priv/queues $home/server_priv/jobs
    echo '## The nodes, one a line.' > $home/server_priv/nodes
    hostname > $home/server_name
    unit trqauthd simple "/usr/bin/sleep infinity"
    unit pbs_server simple "$prefix/sbin/pbs_server -F -d $home"
else
    prefix=/opt/pbs home=/var/spool/pbs
    mkdir -p $home/server_priv
    printf 'PBS_SERVER=%s\nPBS_START_SERVER=1\nPBS_EXEC=%s\nPBS_HOME=%s\n' "$(hostname)" $prefix $home > /etc/pbs.conf
    unit pbs forking "$prefix/sbin/pbs_server"
fi

mkdir -p $prefix/bin $prefix/sbin
printf 'PATH=/bin:/usr/bin\n' > $home/pbs_environment
for command in qmgr qstat pbsnodes qsub qrun qselect qdel qterm; do
    install "$here/client.py" $prefix/bin/$command
done
cat > $prefix/sbin/pbs_server <<END
#!/usr/bin/python3 -IS
import sys
sys.path.insert(0, "$(dirname "$here")")
from pbs import daemon
daemon.main("$flavor", *sys.argv[1:])
END
chmod 755 $prefix/sbin/pbs_server
systemctl daemon-reload
