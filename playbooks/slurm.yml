---
# Scripts go first: a path that slurm.conf names before the scripts are there drains the node.
- name: Run munge
  hosts: slurmctld:slurmd
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.munge

- name: Plan the roll-out of the scripts
  hosts: slurmd
  become: true
  gather_facts: false
  tasks:
    - name: Install Slurm
      ansible.builtin.import_role:
        name: batchyard.hpc.slurmd
        tasks_from: install

    - name: Preview the scripts
      ansible.builtin.import_role:
        name: batchyard.hpc.slurmd
        tasks_from: preview

    - name: Choose a canary for each set of scripts that changes  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __slurm_rollout: >-
          {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '__slurmd_preview')))
             | batchyard.hpc.script_rollout(on_busy=slurmd_canary_on_busy) }}
      run_once: true
      delegate_to: localhost
      delegate_facts: true
      any_errors_fatal: true
      when: not ansible_check_mode

- name: Try the scripts on the canaries
  hosts: "{{ hostvars.localhost.__slurm_rollout.canaries | default([]) or '!all' }}"
  become: true
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  tasks:
    - name: Try the scripts
      ansible.builtin.import_role:
        name: batchyard.hpc.slurmd
        tasks_from: canary

- name: Install the scripts on the other nodes
  hosts: "{{ hostvars.localhost.__slurm_rollout.others | default([]) or '!all' }}"
  become: true
  gather_facts: false
  serial: [2, 8, 32, 128, 512, 2048]
  max_fail_percentage: 0
  tasks:
    - name: Install the scripts
      ansible.builtin.import_role:
        name: batchyard.hpc.slurmd
        tasks_from: scripts

- name: Note which nodes have the scripts
  hosts: slurmd
  gather_facts: false
  tasks:
    - name: List the nodes that got this far  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __slurm_scripts_on: "{{ ansible_play_hosts }}"
      run_once: true
      delegate_to: localhost
      delegate_facts: true

- name: Run the controllers
  hosts: slurmctld
  become: true
  gather_facts: false
  serial: 1
  any_errors_fatal: true
  roles:
    - role: batchyard.hpc.slurmctld
      slurmctld_scripts_on: "{{ hostvars.localhost.__slurm_scripts_on | default([]) }}"

- name: Run the nodes
  hosts: slurmd
  become: true
  gather_facts: false
  tasks:
    - name: Run slurmd
      ansible.builtin.import_role:
        name: batchyard.hpc.slurmd
        tasks_from: service
