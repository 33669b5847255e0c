---
- name: Set a recipe's limits from measurement
  hosts: localhost:all
  run_once: true  # noqa: run-once[play]
  gather_facts: false
  tags: [always]
  vars:
    ansible_connection: local
    __gate_repeats: "{{ gate_repeats | default(5, true) }}"
    __gate_enforce: false
    # The inference load repeats on one deployment. Any other check repeats as whole runs.
    __calibrate_whole_runs: "{{ gate_outcome.artifacts.perfgate_metrics | default({}) | reject('match', 'inference-') | list | length > 0 }}"
  tasks:
    - name: Measure, unless reports are given
      when: gate_reports | default('', true) | length == 0
      block:
        - name: Require enough repeats before deploying
          ansible.builtin.assert:
            that: __gate_repeats | int >= 3
            fail_msg: gate_repeats must be a whole number from 3 up.
            quiet: true

        - name: Run the recipe
          ansible.builtin.include_tasks: tasks/calibration_run.yml

        - name: Run it again
          ansible.builtin.include_tasks: tasks/calibration_run.yml
          loop: "{{ range(2, __gate_repeats | int + 1) | list if __calibrate_whole_runs else [] }}"
          loop_control:
            loop_var: __calibrate_run

    # A dry run measures nothing, so it has no report.
    - name: Write the calibrated recipe
      when: gate_reports | default(__calibrate_reports | default([]), true) | length > 0
      block:
        - name: Derive the limits
          perfgate.gpu.gate_calibrate:
            reports: "{{ gate_reports | default(__calibrate_reports | default([]), true) }}"
            output: "{{ gate_calibrate_output | default(omit, true) }}"
            catalog: "{{ gate_catalog | default(omit, true) }}"
            paths: "{{ gate_recipe_paths | default(omit, true) }}"
          register: __calibrate_result

        - name: Publish it as a job artifact
          ansible.builtin.set_stats:
            data:
              perfgate_calibrated_recipe: "{{ __calibrate_result.overlay }}"
            aggregate: false
