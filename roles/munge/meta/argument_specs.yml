---
argument_specs:
  main:
    short_description: Install munge with the cluster's key
    description: Installs the key, restarts munged if the key is new, and proves that it can encode and decode.
    options:
      munge_key:
        description:
          - The key in base64, 32 to 65,536 bytes, the same on every host. Keep it in a vault.
          - If empty, the host's key is left alone.
        type: str
      munge_force:
        description: Replace a different key even while Slurm uses it on the host. Pass it for one run only.
        type: bool
        default: false
      munge_manage_packages:
        description: Install the packages. Switch it off if you build munge yourself.
        type: bool
        default: true
      munge_packages:
        description: Package names, in place of the distribution's.
        type: list
        elements: str
