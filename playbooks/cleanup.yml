---
- name: Remove what earlier runs left
  hosts: localhost:all
  run_once: true  # noqa: run-once[play]
  gather_facts: false
  vars:
    ansible_connection: local
  tasks:
    - name: Remove leftovers
      perfgate.gpu.gate_cleanup:
        cache: "{{ gate_cleanup_cache | default(false, true) }}"
