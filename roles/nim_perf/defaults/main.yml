---
nim_perf_model: "{{ gate_step.model | default(gate_model | default(''), true) }}"
nim_perf_image: "{{ nim_perf_images[__nim_perf_model] | default(nim_perf_any_model_image) }}"
nim_perf_images:
  meta/llama-3.2-1b-instruct: nvcr.io/nim/meta/llama-3.2-1b-instruct:1.12.0
nim_perf_any_model_image: nvcr.io/nim/nvidia/llm-nim:1.12
nim_perf_download_command: [download-to-cache]
nim_perf_env: {}
nim_perf_resources: {}
nim_perf_ngc_api_key: "{{ lookup('ansible.builtin.env', 'NGC_API_KEY') }}"
nim_perf_ngc_secret: ngc-api-secret
nim_perf_hf_token: "{{ lookup('ansible.builtin.env', 'HF_TOKEN') }}"
nim_perf_hf_secret: ""
nim_perf_scheduler: ""
nim_perf_queue: ""
