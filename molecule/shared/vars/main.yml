---
project: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}"
scenario: "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_NAME') }}"
sandbox_state: "{{ project }}/.cache/molecule"
recipe: "{{ lookup('ansible.builtin.env', 'SCENARIO_RECIPE') }}"
# The shipped least-privilege account, not the sandbox's administrator.
kubeconfig: "{{ sandbox_state }}/account.kubeconfig"
gate_report_dir: "{{ sandbox_state }}/reports/{{ scenario }}"
