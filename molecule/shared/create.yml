---
- name: Start the sandbox
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start two nodes, and apply the shipped RBAC manifests
      ansible.builtin.command:
        argv: "{{ [ansible_playbook_python, '-m'] + item }}"
        chdir: "{{ project }}"
      loop:
        - [sandbox, down, --state, "{{ sandbox_state }}"]
        - [sandbox, up, --state, "{{ sandbox_state }}"]
        - [sandbox.account, "{{ sandbox_state }}"]
      changed_when: true
