---
vllm_perf_image: docker.io/vllm/vllm-openai:v0.11.0
vllm_perf_args: [--model, "{{ gate_step.model | default('Qwen/Qwen3-0.6B', true) }}"]
vllm_perf_env: {}
vllm_perf_resources: {}
