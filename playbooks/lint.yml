---
- name: Lint a catalog of recipes
  hosts: localhost:all
  run_once: true  # noqa: run-once[play]
  gather_facts: false
  tags: [always]
  vars:
    ansible_connection: local
  tasks:
    - name: Find every fault
      perfgate.gpu.recipe_catalog:
        lint: true
        recipe: "{{ recipe | default(omit, true) }}"
        report_dir: "{{ gate_report_dir | default(omit, true) }}"
        catalog: "{{ gate_catalog | default(omit, true) }}"
        paths: "{{ gate_recipe_paths | default(omit, true) }}"
        runtimes: "{{ gate_runtimes | default(omit, true) }}"
        fabrics: "{{ gate_fabrics | default(omit, true) }}"
      register: __linted
      # The findings are printed above. Failing here would repeat them all on one line.
      failed_when: __linted.findings is undefined

    - name: Fail on any finding
      ansible.builtin.fail:
        msg: "{{ __linted.msg }}"
      when: __linted.findings | length > 0
