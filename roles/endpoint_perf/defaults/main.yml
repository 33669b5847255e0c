---
endpoint_perf_url: "{{ gate_endpoint | default('') }}"
endpoint_perf_service: "{{ gate_service | default('') }}"
endpoint_perf_model: ""
endpoint_perf_api_key: "{{ lookup('ansible.builtin.env', 'PERFGATE_API_KEY') }}"
endpoint_perf_ca_cert: ""
endpoint_perf_validate_certs: true
