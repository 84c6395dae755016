---
# One pass of a campaign. A host that is lost leaves the play: were that ignored, it could miss a task and go on.
- name: Work on the nodes that are empty
  hosts: "{{ lookup('batchyard.hpc.cluster_stage', 'maintenance').hosts }}"
  strategy: linear
  become: true
  gather_facts: false
  tasks:
    - name: Do the work
      ansible.builtin.import_tasks: tasks/maintain.yml
      vars:
        __batchyard_stage: maintenance
        __batchyard_tasks: maintain_node.yml

    - name: Reboot, test and open them, and wait for the next
      ansible.builtin.import_tasks: tasks/maintain.yml
      vars:
        __batchyard_stage: maintenance_reboot
        __batchyard_tasks: reboot_node.yml
