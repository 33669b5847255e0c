---
# The options of the module awx.awx.job_template. Add your own project, inventory, credentials and environment.
name: Validate GPU performance
description: Measures a GPU cluster against a recipe, and fails unless every limit holds
job_type: run
playbook: validate.yml
# Check mode shows the plan and changes nothing.
ask_job_type_on_launch: true
ask_credential_on_launch: true
# A workflow's earlier nodes, or the person who launches, may set any other gate_ variable.
ask_variables_on_launch: true
allow_simultaneous: true
survey_enabled: true
survey_spec:
  name: Validate GPU performance
  description: Only the recipe is required. An empty answer keeps the default.
  spec:
    - variable: recipe
      question_name: Recipe
      question_description: A recipe's name, a file in the project, or criteria such as service=eks,accelerator=h100,intent=training.
      type: text
      required: true
      min: 0
      max: 1024
      default: ""
    - variable: gate_scope
      question_name: Scope
      question_description: sample measures the fewest nodes that each check needs; fleet tests every GPU node and names the bad ones.
      type: multiplechoice
      required: true
      choices: [sample, fleet]
      default: sample
    - variable: gate_tolerance
      question_name: Tolerance
      question_description: Slack on measured limits, such as 10%. Empty means none.
      type: text
      required: false
      min: 0
      max: 1024
      default: ""
    - variable: gate_namespace
      question_name: Namespace
      question_description: Where the workloads run. Empty means perfgate.
      type: text
      required: false
      min: 0
      max: 1024
      default: ""
    - variable: gate_endpoint
      question_name: Endpoint
      question_description: The URL of a running OpenAI-compatible server to measure instead of deploying one.
      type: text
      required: false
      min: 0
      max: 1024
      default: ""
    - variable: gate_service
      question_name: Service
      question_description: The namespace/name of a running Service to measure from inside the cluster.
      type: text
      required: false
      min: 0
      max: 1024
      default: ""
    - variable: gate_gpus
      question_name: GPUs
      question_description: The number of GPUs behind the endpoint or Service. Empty means 1.
      type: integer
      required: false
      min: 1
      max: 65536
      default: ""
    - variable: gate_skip
      question_name: Checks to skip
      question_description: Names with commas between. The report shows each as skipped.
      type: text
      required: false
      min: 0
      max: 1024
      default: ""
    - variable: gate_nodes
      question_name: Nodes
      question_description: Test only these nodes; names with commas between, or one on each line.
      type: textarea
      required: false
      min: 0
      max: 65536
      default: ""
