---
- name: Verify with PBS's own commands
  hosts: pbsserver
  become: true
  gather_facts: false
  vars:
    scenario_expected:
      torque: [np = 64, "properties = ib,bigmem"]
      openpbs: [resources_available.ncpus = 64, resources_available.ngpus = 4]
  tasks:
    - name: List the server, its queues and its nodes
      ansible.builtin.command:
        cmd: qmgr -a
        stdin: |
          list server
          list queue @default
          list node @default
      environment:
        PATH: /opt/pbs/bin:/usr/local/bin:/usr/bin
      changed_when: false
      register: scenario_listing

    - name: Compare them with the declaration
      ansible.builtin.assert:
        that:
          - lines | select('match', 'Queue ') | sort == ['Queue feed', 'Queue long', 'Queue short']
          - lines | select('match', 'Node ') | sort == ['Node n1', 'Node n2', 'Node n3']
          - lines | select('in', scenario_expected[scenario_flavor]) | length == 6
          - "'default_queue = feed' in lines"
          - "'comment = ' ~ pbsserver_attributes.comment in lines"
          - "'route_destinations = short,long' in lines"
          - "'resources_max.walltime = 01:00:00' in lines"
          - "'acl_users = alice,bob' in lines"
      vars:
        lines: "{{ scenario_listing.stdout_lines | map('trim') | list }}"
