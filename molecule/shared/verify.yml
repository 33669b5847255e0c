---
- name: Verify the report, and that nothing is left
  hosts: localhost
  gather_facts: false
  vars:
    report: "{{ lookup('ansible.builtin.file', gate_report_dir ~ '/report.json') | from_json }}"
  tasks:
    - name: Check that the scenario's runtime was measured on whole nodes, and passed
      ansible.builtin.assert:
        that:
          - report.status == 'passed'
          - report.recipe.metadata.name == recipe
          - report.checks | map(attribute='runtime') | list == [scenario]
          - report.checks[0].setup.gpus == 8 * report.checks[0].nodes | length
          - report.checks[0].constraints | map(attribute='status') | unique | list == ['passed']
          - report.leftovers == []

    - name: List what a run may have left, as the administrator
      ansible.builtin.uri:
        url: "{{ report.cluster.server }}/{{ item.0 }}/namespaces/perfgate/{{ item.1 }}?labelSelector=perfgate.gpu/run"
        ca_path: "{{ sandbox_state }}/pki/ca.crt"
        client_cert: "{{ sandbox_state }}/pki/admin.crt"
        client_key: "{{ sandbox_state }}/pki/admin.key"
        use_proxy: false
      loop:
        - [api/v1, pods]
        - [api/v1, secrets]
        - [apis/batch/v1, jobs]
        - [apis/apps.nvidia.com/v1alpha1, nimservices]
        - [apis/nvidia.com/v1beta1, dynamographdeployments]
      register: listed
      failed_when: listed.status != 200 or listed.json['items'] != []
