---
- name: Plan the run
  perfgate.gpu.gate_plan:
    recipe: "{{ recipe | default(none) }}"
    repeats: "{{ __gate_repeats | default(1) }}"
    enforce: "{{ __gate_enforce | default(true) }}"
  register: __gate_plan

- name: Run the checks
  ansible.builtin.include_tasks: step.yml
  loop: "{{ __gate_plan.steps }}"
  loop_control:
    loop_var: gate_step
    label: "{{ gate_step.check }}"

- name: Judge and report
  perfgate.gpu.gate_verdict:
    run: "{{ __gate_plan.run }}"
    steps: "{{ __gate_plan.steps }}"
    failures: "{{ __gate_failures[__gate_plan.run.run_id] | default({}) }}"
  register: gate_outcome

- name: Publish the verdict as job artifacts
  ansible.builtin.set_stats:
    data: "{{ gate_outcome.artifacts }}"
    aggregate: false

- name: Fail the play unless it passed
  ansible.builtin.fail:
    msg: "{{ gate_outcome.status }}: {{ gate_outcome.reason }}"
  when: not gate_outcome.passed
