---
# Needs the awx.awx collection, and CONTROLLER_HOST and CONTROLLER_OAUTH_TOKEN in the environment. See docs/awx.md.
- name: Load the project, the inventory and the job templates into AWX
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    batchyard_awx_name: HPC
    batchyard_awx_organization: Default
    batchyard_awx_scm_url: ""
    batchyard_awx_scm_branch: ""
    batchyard_awx_scm_credential: ""
    batchyard_awx_inventory_file: playbooks/inventory/hosts.yml
    batchyard_awx_credentials: []
    batchyard_awx_munge_credential: ""
    batchyard_awx_image: ""
    batchyard_awx_forks: 25
  vars_files:
    - credential_type.yml
    - job_templates.yml
  tasks:
    - name: Check the settings
      ansible.builtin.assert:
        that:
          - batchyard_awx_scm_url | default('', true) != ''
          - batchyard_awx_credentials is sequence and batchyard_awx_credentials is not string
          - batchyard_awx_credentials | length > 0
        fail_msg: Give batchyard_awx_scm_url, and batchyard_awx_credentials as a list that names a machine credential.
        quiet: true

    - name: Load the munge key's credential type
      awx.awx.credential_type:
        name: "{{ batchyard_awx_credential_type.name }}"
        description: "{{ batchyard_awx_credential_type.description }}"
        kind: cloud
        inputs: "{{ batchyard_awx_credential_type.inputs }}"
        injectors: "{{ batchyard_awx_credential_type.injectors }}"

    - name: Load the execution environment
      awx.awx.execution_environment:
        name: "{{ batchyard_awx_name }}"
        organization: "{{ batchyard_awx_organization }}"
        image: "{{ batchyard_awx_image }}"
      when: batchyard_awx_image | default('', true) != ''

    # AWX refuses a job template whose playbook it has not yet seen in the project.
    - name: Load the project and fetch it
      awx.awx.project:
        name: "{{ batchyard_awx_name }}"
        organization: "{{ batchyard_awx_organization }}"
        scm_type: git
        scm_url: "{{ batchyard_awx_scm_url }}"
        scm_branch: "{{ batchyard_awx_scm_branch | default(omit, true) }}"
        credential: "{{ batchyard_awx_scm_credential | default(omit, true) }}"
        default_environment: "{{ batchyard_awx_name if batchyard_awx_image else omit }}"
        scm_update_on_launch: true
        update_project: "{{ not ansible_check_mode }}"
        wait: true

    - name: Load the inventory
      awx.awx.inventory:
        name: "{{ batchyard_awx_name }}"
        organization: "{{ batchyard_awx_organization }}"

    - name: Have the inventory follow the project
      awx.awx.inventory_source:
        name: "{{ batchyard_awx_name }}"
        organization: "{{ batchyard_awx_organization }}"
        inventory: "{{ batchyard_awx_name }}"
        source: scm
        source_project: "{{ batchyard_awx_name }}"
        source_path: "{{ batchyard_awx_inventory_file }}"
        overwrite: true
        overwrite_vars: true
        update_on_launch: true

    - name: Load the job templates and their surveys
      awx.awx.job_template:
        name: "{{ batchyard_awx_name }}: {{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ batchyard_awx_organization }}"
        project: "{{ batchyard_awx_name }}"
        inventory: "{{ batchyard_awx_name }}"
        playbook: "{{ item.playbook }}"
        credentials: "{{ batchyard_awx_credentials + (__munge if item.needs_munge_key | default(false) else []) }}"
        job_type: run
        diff_mode: true
        forks: "{{ batchyard_awx_forks }}"
        job_slice_count: 1
        ask_job_slice_count_on_launch: "{{ item.ask_job_slice_count_on_launch | default(false) }}"
        ask_job_type_on_launch: "{{ item.ask_job_type_on_launch | default(false) }}"
        ask_limit_on_launch: "{{ item.ask_limit_on_launch | default(false) }}"
        # With this on, whoever may launch a job could set any variable.
        ask_variables_on_launch: false
        # A job gets a copy of the inventory from AWX's database, with none of the files that lay beside it.
        extra_vars: "{{ item.variables | default({}) | combine({'inventory_dir': __directory}) }}"
        survey_enabled: true
        survey_spec:
          name: "{{ item.name }}"
          description: "{{ item.description }}"
          spec: "{{ item.questions }}"
      vars:
        __directory: /runner/project/{{ batchyard_awx_inventory_file | dirname }}
        __munge: "{{ [batchyard_awx_munge_credential] | select | list }}"
      loop: "{{ batchyard_awx_job_templates }}"
      loop_control:
        label: "{{ item.name }}"
