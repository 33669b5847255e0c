---
- name: Measure without enforcing the limits
  ansible.builtin.include_role:
    name: perfgate.gpu.gate

- name: Keep the report
  when: not ansible_check_mode
  vars:
    __calibrate_copy: "{{ gate_outcome.report_path | dirname }}/report-{{ gate_outcome.artifacts.perfgate_run_id }}.json"
    __calibrate_shares_folder: "{{ __calibrate_whole_runs and gate_report_dir | default('', true) | length > 0 }}"
  block:
    - name: Copy it, since the next run writes to the same folder
      ansible.builtin.copy:
        src: "{{ gate_outcome.report_path }}"
        dest: "{{ __calibrate_copy }}"
        mode: preserve
      when: __calibrate_shares_folder

    - name: Note its path
      ansible.builtin.set_fact:
        __calibrate_reports: >-
          {{ (__calibrate_reports if __calibrate_run is defined else [])
          + [__calibrate_copy if __calibrate_shares_folder else gate_outcome.report_path] }}
