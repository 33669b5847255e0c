---
- name: Deploy plain vLLM, measure it and remove it
  perfgate.gpu.perf_check:
    check: inference-perf
    workload:
      runtime: vllm
      role: vllm_perf
      template: "{{ lookup('ansible.builtin.file', role_path ~ '/templates/server.yml.j2') }}"
      values:
        args: "{{ vllm_perf_args }}"
      image: "{{ vllm_perf_image }}"
      env: "{{ vllm_perf_env }}"
      resources: "{{ vllm_perf_resources }}"
