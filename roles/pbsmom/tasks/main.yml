---
- name: Install the missing packages
  batchyard.hpc.packages:
    names: "{{ pbsmom_packages }}"
  when: pbsmom_packages | default([], true) | length > 0
  register: __pbsmom_packages

- name: Keep the prologue and the epilogue in order
  batchyard.hpc.pbs_prologue:
    for_role: pbsmom
    prologue: "{{ pbsmom_prologue or omit }}"
    prologue_source: "{{ pbsmom_prologue_source or omit }}"
    epilogue: "{{ pbsmom_epilogue or omit }}"
    epilogue_source: "{{ pbsmom_epilogue_source or omit }}"
    absent_scripts: "{{ pbsmom_absent_scripts or omit }}"
    pbsroot: "{{ pbsmom_pbsroot or omit }}"
    binpath: "{{ pbsmom_binpath or omit }}"
    timeout: "{{ pbsmom_timeout or omit }}"
    flavor: "{{ pbsmom_flavor | default('auto', true) | trim | lower }}"
  when: >-
    [pbsmom_prologue, pbsmom_prologue_source, pbsmom_epilogue, pbsmom_epilogue_source, pbsmom_absent_scripts] is any
  register: __pbsmom_scripts

- name: Keep the MoM running on its settings
  batchyard.hpc.pbs_mom:
    for_role: pbsmom
    server: "{{ pbsmom_server or omit }}"
    config: "{{ pbsmom_config or omit }}"
    resources: "{{ pbsmom_resources or omit }}"
    node_name: "{{ pbsmom_node_name or omit }}"
    service: "{{ pbsmom_service or omit }}"
    wait: "{{ pbsmom_wait or omit }}"
    pbsroot: "{{ pbsmom_pbsroot or omit }}"
    binpath: "{{ pbsmom_binpath or omit }}"
    timeout: "{{ pbsmom_timeout or omit }}"
    flavor: "{{ pbsmom_flavor | default('auto', true) | trim | lower }}"
  register: __pbsmom_service
