---
- name: Prepare the PBS hosts
  hosts: pbsserver:pbsclient
  become: true
  gather_facts: false
  tasks:
    - name: Install the stand-in, unless an inventory names real hosts
      ansible.builtin.command: sh /opt/batchyard/tests/standins/pbs/install.sh {{ scenario_flavor }}
      changed_when: true
      when: lookup('ansible.builtin.env', 'BATCHYARD_INVENTORY') == ''

- name: Set up the servers
  hosts: pbsserver
  become: true
  gather_facts: false
  roles:
    - batchyard.hpc.pbsserver
