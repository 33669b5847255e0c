---
- name: Validate the sandbox against the scenario's recipe
  ansible.builtin.import_playbook: perfgate.gpu.validate
