---
batchyard_awx_credential_type:
  name: Munge key
  description: The key that all hosts of a Slurm cluster share
  inputs:
    fields:
      - id: key
        label: Key, in base64
        help_text: What `base64 -w0 /etc/munge/munge.key` prints.
        type: string
        secret: true
    required: [key]
  injectors:
    extra_vars:
      # AWX fills this in, not Ansible.
      munge_key: !unsafe "{{ key }}"
