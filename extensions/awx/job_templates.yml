---
# Survey answers are extra variables, which beat the inventory. So a question is either the playbook's own
# (op_..., drift_..., validate_..., the campaign), or a choice with no default that AWX leaves out unless
# someone makes it.
batchyard_awx_job_templates:
  - name: Deploy
    description: Bring every host in line with the inventory. Never slice it.
    playbook: playbooks/site.yml
    needs_munge_key: true
    ask_job_type_on_launch: true
    ask_limit_on_launch: true
    questions:
      - variable: slurmd_canary_on_busy
        question_name: If no node has a free CPU, hold one to try changed scripts?
        question_description: Leave it unanswered to do as the inventory says.
        type: multiplechoice
        choices: ["false", "true"]
        required: false

  - name: Validate
    description: Check the inventory. No host is contacted.
    playbook: playbooks/validate.yml
    questions:
      - variable: validate_pbs_flavor
        question_name: Which PBS to check against
        question_description: Only needed if the inventory does not say.
        type: multiplechoice
        choices: [auto, torque, openpbs]
        required: false
      - variable: validate_fail_on_warnings
        question_name: Fail on warnings too?
        type: multiplechoice
        choices: ["false", "true"]
        required: false

  - name: Drift
    description: Report what Deploy would change, and change nothing.
    playbook: playbooks/drift.yml
    needs_munge_key: true
    ask_limit_on_launch: true
    ask_job_slice_count_on_launch: true
    questions:
      - variable: drift_fail
        question_name: Fail unless every host is clean?
        type: multiplechoice
        choices: ["true", "false"]
        default: "true"
        required: true

  - name: PBS queue limits
    description: Set some of a queue's limits. A blank answer leaves a limit alone, and the answer none removes it.
    playbook: playbooks/pbs_queue_limits.yml
    ask_job_type_on_launch: true
    ask_limit_on_launch: true
    questions:
      - &queue
        variable: op_queue
        question_name: Queue
        type: text
        min: 1
        max: 64
        required: true
      - variable: op_walltime
        question_name: Longest run time of a job
        question_description: Such as 48:00:00, or none. Blank leaves it alone.
        <<: &optional {type: text, min: 0, max: 64, default: "", required: false}
      - variable: op_mem
        question_name: Most memory of a job
        question_description: Such as 256gb, or none. Blank leaves it alone.
        <<: *optional
      - variable: op_ncpus
        question_name: Most CPUs of a job
        question_description: A number, or none. Blank leaves it alone.
        <<: *optional
      - variable: op_max_running
        question_name: Most running jobs
        question_description: A number, or none. Blank leaves it alone.
        <<: *optional
      - variable: op_max_user_run
        question_name: Most running jobs of one user
        question_description: A number, or none. Blank leaves it alone.
        <<: *optional
      - variable: op_max_run
        question_name: OpenPBS's max_run, instead of the two above
        question_description: The whole list, one limit a line such as [u:PBS_GENERIC=5], or none. Blank leaves it alone.
        <<: &optional_lines {type: textarea, min: 0, max: 65536, default: "", required: false}
      - variable: op_users
        question_name: The only users who may submit
        question_description: The whole list, on one line or several, or none to let everyone in. Blank leaves it alone.
        <<: *optional_lines

  - name: PBS queue state
    description: Open, close or pause a queue. Running jobs go on.
    playbook: playbooks/pbs_queue_state.yml
    ask_job_type_on_launch: true
    ask_limit_on_launch: true
    questions:
      - *queue
      - variable: op_state
        question_name: State
        question_description: A closed queue takes no new jobs, a paused one starts none, and an open one does both.
        type: multiplechoice
        choices: [open, closed, paused]
        required: true

  - name: PBS node state
    description: Take PBS nodes offline with a reason, or bring them back. Running jobs go on.
    playbook: playbooks/pbs_node_state.yml
    ask_job_type_on_launch: true
    ask_limit_on_launch: true
    questions: &node_questions
      - variable: op_nodes
        question_name: Nodes
        question_description: Names or ranges such as n[001-016], on one line or several.
        type: textarea
        min: 1
        max: 65536
        required: true
      - variable: op_state
        question_name: State
        type: multiplechoice
        choices: [offline, online]
        required: true
      - variable: op_reason
        question_name: Reason
        question_description: Needed to take nodes offline. Coming back clears it.
        type: text
        min: 0
        max: 200
        default: ""
        required: false

  - name: Slurm node state
    description: Drain Slurm nodes with a reason, or resume them. Running jobs go on.
    playbook: playbooks/slurm_node_state.yml
    ask_job_type_on_launch: true
    questions: *node_questions

  - name: Slurm add user
    description: Add a user to an account that exists. It says so if the next Deploy would remove the user again.
    playbook: playbooks/slurm_add_user.yml
    ask_job_type_on_launch: true
    questions:
      - variable: op_user
        question_name: User
        <<: &name {type: text, min: 1, max: 255, required: true}
      - variable: op_account
        question_name: Account
        <<: *name
      - variable: op_partition
        question_name: Only on these partitions
        question_description: Names with commas between them. Blank allows all.
        <<: *optional
      - variable: op_default
        question_name: Make it the user's default account?
        question_description: A user's first account is the default in any case.
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: true

  - name: Maintenance run
    description: Go on with a campaign, whose work the inventory names. It is made for a schedule.
    playbook: playbooks/maintenance.yml
    variables: {maintenance_action: run}
    ask_limit_on_launch: true
    questions: &campaign_questions
      - &campaign
        variable: maintenance_campaign
        question_name: Campaign
        question_description: One word, such as kernel-2026-12. A new word means every node again.
        type: text
        min: 1
        max: 32
        required: true
      - variable: maintenance_window
        question_name: Most nodes closed at once
        question_description: Leave it unanswered to do as the inventory says.
        type: multiplechoice
        choices: ["1", "2%", "5%", "10%", "25%", "50%"]
        required: false
      - variable: maintenance_reboot
        question_name: Reboot each node?
        question_description: Leave it unanswered to do as the inventory says.
        type: multiplechoice
        choices: ["false", "true", if_needed]
        required: false

  - name: Maintenance status
    description: Show where a campaign stands, and change nothing.
    playbook: playbooks/maintenance.yml
    variables: {maintenance_action: status}
    questions: [*campaign]

  - name: Maintenance retry
    description: Work again on the nodes that have failed or that a killed job has left, and go on.
    playbook: playbooks/maintenance.yml
    variables: {maintenance_action: retry}
    ask_limit_on_launch: true
    questions: *campaign_questions

  - name: Maintenance abort
    description: Open the nodes that wait. Switch the campaign's schedule off first.
    playbook: playbooks/maintenance.yml
    variables: {maintenance_action: abort}
    questions: [*campaign]
