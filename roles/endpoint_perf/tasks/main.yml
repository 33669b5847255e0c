---
- name: Measure the running server
  perfgate.gpu.perf_check:
    check: inference-perf
    endpoint: "{{ endpoint_perf_url | default('', true) | trim }}"
    service: "{{ endpoint_perf_service | default('', true) | trim }}"
    model: "{{ endpoint_perf_model }}"
    endpoint_api_key: "{{ endpoint_perf_api_key }}"
    endpoint_ca_cert: "{{ endpoint_perf_ca_cert }}"
    endpoint_validate_certs: "{{ endpoint_perf_validate_certs }}"
  register: endpoint_perf_result
