---
# The parameters that awx.awx's modules take, as of AWX's commit e21dd0a093 (October 2024).
credential_type:
  description: {type: str}
  injectors: {type: dict}
  inputs: {type: dict}
  kind:
    type: str
    choices: [ssh, vault, net, scm, cloud, insights]
  name: {type: str, required: true}
  new_name: {type: str}
  state:
    type: str
    choices: [present, absent, exists]
execution_environment:
  credential: {type: str}
  description: {type: str}
  image: {type: str}
  name: {type: str, required: true}
  new_name: {type: str}
  organization: {type: str}
  pull:
    type: str
    choices: [always, missing, never]
  state:
    type: str
    choices: [present, absent, exists]
inventory:
  copy_from: {type: str}
  description: {type: str}
  host_filter: {type: str}
  input_inventories: {type: list, elements: str}
  instance_groups: {type: list, elements: str}
  kind:
    type: str
    choices: ['', smart, constructed]
  name: {type: str, required: true}
  new_name: {type: str}
  organization: {type: str, required: true}
  prevent_instance_group_fallback: {type: bool}
  state:
    type: str
    choices: [present, absent, exists]
  variables: {type: dict}
inventory_source:
  credential: {type: str}
  custom_virtualenv: {type: str}
  description: {type: str}
  enabled_value: {type: str}
  enabled_var: {type: str}
  execution_environment: {type: str}
  host_filter: {type: str}
  inventory: {type: str, required: true}
  limit: {type: str}
  name: {type: str, required: true}
  new_name: {type: str}
  notification_templates_error: {type: list, elements: str}
  notification_templates_started: {type: list, elements: str}
  notification_templates_success: {type: list, elements: str}
  organization: {type: str}
  overwrite: {type: bool}
  overwrite_vars: {type: bool}
  scm_branch: {type: str}
  source:
    type: str
    choices: [scm, ec2, gce, azure_rm, vmware, satellite6, openstack, rhv, controller, insights, terraform, openshift_virtualization]
  source_path: {type: str}
  source_project: {type: str}
  source_vars: {type: dict}
  state:
    type: str
    choices: [present, absent, exists]
  timeout: {type: int}
  update_cache_timeout: {type: int}
  update_on_launch: {type: bool}
  verbosity:
    type: int
    choices: [0, 1, 2]
job_template:
  allow_simultaneous: {type: bool}
  ask_credential_on_launch: {type: bool}
  ask_diff_mode_on_launch: {type: bool}
  ask_execution_environment_on_launch: {type: bool}
  ask_forks_on_launch: {type: bool}
  ask_instance_groups_on_launch: {type: bool}
  ask_inventory_on_launch: {type: bool}
  ask_job_slice_count_on_launch: {type: bool}
  ask_job_type_on_launch: {type: bool}
  ask_labels_on_launch: {type: bool}
  ask_limit_on_launch: {type: bool}
  ask_scm_branch_on_launch: {type: bool}
  ask_skip_tags_on_launch: {type: bool}
  ask_tags_on_launch: {type: bool}
  ask_timeout_on_launch: {type: bool}
  ask_variables_on_launch: {type: bool}
  ask_verbosity_on_launch: {type: bool}
  become_enabled: {type: bool}
  copy_from: {type: str}
  credential: {type: str}
  credentials: {type: list, elements: str}
  custom_virtualenv: {type: str}
  description: {type: str}
  diff_mode: {type: bool}
  execution_environment: {type: str}
  extra_vars: {type: dict}
  force_handlers: {type: bool}
  forks: {type: int}
  host_config_key: {type: str}
  instance_groups: {type: list, elements: str}
  inventory: {type: str}
  job_slice_count: {type: int}
  job_tags: {type: str}
  job_type:
    type: str
    choices: [run, check]
  labels: {type: list, elements: str}
  limit: {type: str}
  name: {type: str, required: true}
  new_name: {type: str}
  notification_templates_error: {type: list, elements: str}
  notification_templates_started: {type: list, elements: str}
  notification_templates_success: {type: list, elements: str}
  organization: {type: str}
  playbook: {type: str}
  prevent_instance_group_fallback: {type: bool}
  project: {type: str}
  scm_branch: {type: str}
  skip_tags: {type: str}
  start_at_task: {type: str}
  state:
    type: str
    choices: [present, absent, exists]
  survey_enabled: {type: bool}
  survey_spec: {type: dict}
  timeout: {type: int}
  use_fact_cache: {type: bool}
  vault_credential: {type: str}
  verbosity:
    type: int
    choices: [0, 1, 2, 3, 4, 5]
  webhook_credential: {type: str}
  webhook_service:
    type: str
    choices: [github, gitlab, '']
project:
  allow_override: {type: bool}
  copy_from: {type: str}
  credential: {type: str}
  custom_virtualenv: {type: str}
  default_environment: {type: str}
  description: {type: str}
  interval: {type: float}
  local_path: {type: str}
  name: {type: str, required: true}
  new_name: {type: str}
  notification_templates_error: {type: list, elements: str}
  notification_templates_started: {type: list, elements: str}
  notification_templates_success: {type: list, elements: str}
  organization: {type: str}
  scm_branch: {type: str}
  scm_clean: {type: bool}
  scm_delete_on_update: {type: bool}
  scm_refspec: {type: str}
  scm_track_submodules: {type: bool}
  scm_type:
    type: str
    choices: [manual, git, svn, insights, archive]
  scm_update_cache_timeout: {type: int}
  scm_update_on_launch: {type: bool}
  scm_url: {type: str}
  signature_validation_credential: {type: str}
  state:
    type: str
    choices: [present, absent, exists]
  timeout: {type: int}
  update_project: {type: bool}
  wait: {type: bool}
