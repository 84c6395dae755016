---
# How the operations reach the server, from the pbsserver role's variables.
__op_pbs_client:
  binpath: "{{ pbsserver_binpath | default('', true) or pbsserver_quattor.binpath | default('', true) }}"
  flavor: "{{ pbsserver_flavor | default('auto', true) | trim | lower }}"
  timeout: "{{ pbsserver_timeout | default(60, true) }}"
