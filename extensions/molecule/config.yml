---
# The default prerun would install a copy of the collection that hides the working tree.
prerun: false
dependency:
  name: galaxy
  enabled: false
ansible:
  cfg:
    ssh_connection:
      pipelining: true
  executor:
    args:
      ansible_playbook:
        - --inventory=${BATCHYARD_INVENTORY:-,}
  playbooks:
    create: ../create.yml
    destroy: ../destroy.yml
scenario:
  test_sequence: [create, prepare, converge, idempotence, verify, destroy]
