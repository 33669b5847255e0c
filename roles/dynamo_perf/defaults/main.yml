---
dynamo_perf_model: "{{ gate_step.model | default(gate_model | default(''), true) or 'Qwen/Qwen3-0.6B' }}"
dynamo_perf_image: nvcr.io/nvidia/ai-dynamo/vllm-runtime
dynamo_perf_routing_mode: ""
dynamo_perf_queue: dynamo
dynamo_perf_args: []
dynamo_perf_env: {}
dynamo_perf_resources: {}
dynamo_perf_frontend_resources: {}
dynamo_perf_hf_token: "{{ lookup('ansible.builtin.env', 'HF_TOKEN') }}"
dynamo_perf_hf_secret: ""
