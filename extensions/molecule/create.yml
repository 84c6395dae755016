---
- name: Create the scenario's throwaway hosts
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - name: Create the lab, unless an inventory was named
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.hosts.scenario, create]
        chdir: "{{ playbook_dir }}/../.."
      changed_when: true
      when: lookup('ansible.builtin.env', 'BATCHYARD_INVENTORY') == ''
