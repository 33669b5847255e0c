---
- name: Deploy NIM, measure it and remove it
  perfgate.gpu.perf_check:
    check: inference-perf
    model: "{{ nim_perf_model }}"
    workload:
      runtime: nim
      role: nim_perf
      template: "{{ lookup('ansible.builtin.file', role_path ~ '/templates/nimservice.yml.j2') }}"
      values:
        scheduler: "{{ nim_perf_scheduler }}"
        queue: "{{ nim_perf_queue }}"
      image: "{{ nim_perf_image }}"
      env: "{{ __nim_perf_env }}"
      resources: "{{ nim_perf_resources }}"
      credentials:
        - name: NGC_API_KEY
          value: "{{ nim_perf_ngc_api_key }}"
          secret: "{{ nim_perf_ngc_secret }}"
          when_absent: error
          registry: nvcr.io
          username: $oauthtoken
        # For a Hugging Face model the operator needs this key, though it may be empty.
        - name: HF_TOKEN
          value: "{{ nim_perf_hf_token }}"
          secret: "{{ nim_perf_hf_secret }}"
          when_absent: empty
      operator:
        name: NIM operator
        group: apps.nvidia.com
        plural: nimservices
        ready: status.state == 'Ready'
        versions:
          - name: v1alpha1
      download:
        key: "{{ nim_perf_image }} {{ __nim_perf_env.NIM_MODEL_NAME | default('') }} {{ __nim_perf_env.NIM_MODEL_PROFILE | default('') }}"
        command: "{{ nim_perf_download_command }}"
        path_variable: NIM_CACHE_PATH
        # It picks the model profile that suits the GPU it sees.
        needs_gpu: true
        group: 2000
  register: nim_perf_result
