---
- name: Run one check, and go on to the next if it fails
  block:
    - name: Run {{ gate_step.check }}
      ansible.builtin.include_role:
        name: "{{ gate_step.role }}"
  rescue:
    - name: Keep the failure for the verdict
      ansible.builtin.set_fact:
        __gate_failures: "{{ __gate_failures | default({}) | combine(__gate_failure, recursive=true) }}"
      vars:
        __gate_failure: "{{ {gate_step.run_id: {gate_step.check: ansible_failed_result.msg | default('a task failed', true)}} }}"
