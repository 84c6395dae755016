---
# A user's playbook, with all the plugins that batchyard.hpc.site does not use.
- name: Validate the inventory
  ansible.builtin.import_playbook: batchyard.hpc.validate

- name: Fail if the site would change again
  ansible.builtin.import_playbook: batchyard.hpc.drift

- name: Read the cluster back into variables
  ansible.builtin.import_playbook: batchyard.hpc.adopt
  vars:
    adopt_dir: adopted

- name: Patch the node
  ansible.builtin.import_playbook: batchyard.hpc.maintenance
  vars:
    maintenance_campaign: first
    maintenance_tasks: patch.yml
    maintenance_reboot: if_needed

- name: Run the node's roles by themselves
  hosts: n1
  gather_facts: false
  roles: [batchyard.hpc.munge, batchyard.hpc.slurmd, batchyard.hpc.slurm_login]

- name: Work on the head
  hosts: head
  gather_facts: false
  roles: [batchyard.hpc.slurmctld, batchyard.hpc.pbsserver]
  tasks:
    - name: Ask which Python runs the modules
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", python]

    - name: Look for a package
      batchyard.hpc.missing_packages:
        debian: [munge]

    - name: Read the Torque server
      batchyard.hpc.pbs_info:
      register: pbs

    - name: Read Slurm
      batchyard.hpc.slurm_info:

    - name: Drain the node
      batchyard.hpc.slurm_node_state:
        name: n1
        state: drain
        reason: new disk

    - name: Write another slurm.conf
      batchyard.hpc.slurm_conf:
        path: /etc/slurm/other.conf
        config: {ClusterName: other, SlurmctldHost: head}
        nodes: "{{ slurm_nodes }}"
        partitions: "{{ slurm_partitions }}"

    - name: Save what the modules and filters gave
      ansible.builtin.set_fact:
        seen:
          python: "{{ ansible_facts.python.executable }}"
          queues: "{{ pbs.config.pbsserver_queues | sort }}"
          quattor: "{{ tree | batchyard.hpc.pbs_quattor }}"
          answered: "{{ {'blank': '', 'zero': 0} | batchyard.hpc.answered }}"
          hosts: "{{ lookup('file', 'resources.txt') | batchyard.hpc.oar_resources | batchyard.hpc.oarprint('host') }}"
      vars:
        tree: {server: {attlist: {scheduling: true}}}

    - name: Print it
      ansible.builtin.debug:
        msg: SEEN {{ seen | to_json | b64encode }}

- name: Work on the node
  hosts: n1
  gather_facts: false
  tasks:
    - name: Raise a limit of munge
      batchyard.hpc.systemd_override:
        unit: munge
        sections: {Service: {LimitNOFILE: 4321}}
        restart: true
        settle: 0

    - name: Declare an OpenPBS resource
      batchyard.hpc.pbs_resource:
        resources: {ngpus: {type: long, flag: nh}}

    - name: Use OpenPBS's other modules
      module_defaults:
        group/batchyard.hpc.pbs: {flavor: openpbs}
      block:
        - name: Make the node's own MoM a node
          batchyard.hpc.pbs_node:
            name: n1

        - name: Declare a queue
          batchyard.hpc.pbs_queue:
            name: spare

        - name: Set an attribute
          batchyard.hpc.pbs_server_attr:
            attributes: {comment: beside Slurm}

        - name: Set the scheduler up
          batchyard.hpc.pbs_sched:
            attributes: {preempt_order: R}
            resources: [ngpus]

        - name: Add a hook
          batchyard.hpc.pbs_hook:
            hooks: {rules: {events: queuejob, content: "import pbs"}}

    - name: Run the MoM, and let users submit
      ansible.builtin.include_role:
        name: "batchyard.hpc.{{ item }}"
      loop: [pbsmom, pbsclient]
      vars:
        pbsmom_epilogue: "#!/bin/sh"

    - name: Find nothing to undo
      batchyard.hpc.pbs_restore:
        part_of: no run

    - name: Ask the server as the playbooks do
      batchyard.hpc.pbs_step:
        request: {phase: ask, client: {binpath: null, flavor: auto, timeout: 60}}

- name: Run accounting on a host of its own
  hosts: db
  gather_facts: false
  vars:
    slurmdbd_database_config: {innodb_buffer_pool_size: 128M, innodb_log_file_size: 32M}
    slurm_accounting: {accounts: {physics: {Description: Théorie, users: [alice]}}}
  roles: [batchyard.hpc.munge, batchyard.hpc.slurmdbd]
  tasks:
    - name: Read it back
      batchyard.hpc.slurm_accounting_info:
      register: accounting
      failed_when: accounting.config.slurm_accounting.accounts.physics.Description != "théorie"
