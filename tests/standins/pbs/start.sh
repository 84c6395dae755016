#!/bin/sh
# Starts those of the OpenPBS stand-in's daemons that pbs.conf asks for, and that do not run.
set -e
. /etc/pbs.conf

start() {
    [ "$2" = 0 ] || [ -e "/proc/$(cat "$PBS_HOME/$1_priv/$1.lock" 2>/dev/null || echo none)/exe" ] || "$PBS_EXEC/sbin/pbs_$1"
}

start mom "$PBS_START_MOM"
start server "$PBS_START_SERVER"
start sched "$PBS_START_SCHED"
