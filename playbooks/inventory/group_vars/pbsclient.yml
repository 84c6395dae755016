---
# The server must admit these hosts: by submit_hosts on Torque, and by flatuid on OpenPBS.
pbsclient_server: pbs1
