---
# `all` keeps the play from matching no host, and so passing, under an inventory limit.
- name: Validate a cluster against a recipe
  hosts: localhost:all
  run_once: true  # noqa: run-once[play]
  gather_facts: false
  tags: [always]
  vars:
    ansible_connection: local
  tasks:
    - name: Plan, measure, judge and report
      ansible.builtin.import_role:
        name: perfgate.gpu.gate
