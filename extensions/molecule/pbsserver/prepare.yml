---
- name: Prepare the PBS servers
  hosts: pbsserver
  become: true
  gather_facts: false
  tasks:
    - name: Install the stand-in, unless an inventory names real servers
      ansible.builtin.command: sh /opt/batchyard/tests/standins/pbs/install.sh {{ inventory_hostname }}
      changed_when: true
      when: lookup('ansible.builtin.env', 'BATCHYARD_INVENTORY') == ''

    - name: Make sure that a real server is a spare one
      ansible.builtin.assert:
        that: pbs_tests_may_wipe | default(false) | bool
        fail_msg: THIS SCENARIO DELETES THE SERVER'S QUEUES AND NODES. Set pbs_tests_may_wipe for a spare server.
      when: lookup('ansible.builtin.env', 'BATCHYARD_INVENTORY') != ''
