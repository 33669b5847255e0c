---
- name: Validate a cluster against a recipe
  ansible.builtin.import_playbook: perfgate.gpu.validate
