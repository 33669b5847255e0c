---
requires_ansible: ">=2.18.0"
action_groups:
  cluster:
    - gate_cleanup
    - gate_plan
    - perf_check
