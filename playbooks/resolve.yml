---
- name: Show a resolved recipe, or list the recipes
  hosts: localhost:all
  run_once: true  # noqa: run-once[play]
  gather_facts: false
  tags: [always]
  vars:
    ansible_connection: local
  tasks:
    - name: Resolve the recipe
      perfgate.gpu.recipe_resolve:
        recipe: "{{ recipe }}"
        show: true
        catalog: "{{ gate_catalog | default(omit, true) }}"
        paths: "{{ gate_recipe_paths | default(omit, true) }}"
        runtimes: "{{ gate_runtimes | default(omit, true) }}"
        fabrics: "{{ gate_fabrics | default(omit, true) }}"
      when: recipe | default('', true) | trim | length > 0

    - name: List the recipes
      perfgate.gpu.recipe_catalog:
        catalog: "{{ gate_catalog | default(omit, true) }}"
        paths: "{{ gate_recipe_paths | default(omit, true) }}"
        runtimes: "{{ gate_runtimes | default(omit, true) }}"
        fabrics: "{{ gate_fabrics | default(omit, true) }}"
      when: recipe | default('', true) | trim | length == 0
