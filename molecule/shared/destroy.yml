---
- name: Stop the sandbox
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop it and delete its state
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, sandbox, down, --state, "{{ sandbox_state }}"]
        chdir: "{{ project }}"
        removes: "{{ sandbox_state }}"
