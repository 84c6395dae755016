---
# A user's playbook, with all the plugins that batchyard.hpc.site does not use.
- name: Validate the inventory
  ansible.builtin.import_playbook: batchyard.hpc.validate

- name: Fail if the site would change again
  ansible.builtin.import_playbook: batchyard.hpc.drift

- name: Run the node's roles by themselves
  hosts: n1
  gather_facts: false
  roles: [batchyard.hpc.munge, batchyard.hpc.slurmd]

- name: Work on the head
  hosts: head
  gather_facts: false
  roles: [batchyard.hpc.slurmctld]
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
