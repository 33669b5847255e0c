---
- name: Deploy Dynamo, measure it and remove it
  perfgate.gpu.perf_check:
    check: inference-perf
    model: "{{ dynamo_perf_model }}"
    workload:
      runtime: dynamo
      role: dynamo_perf
      values:
        queue: "{{ dynamo_perf_queue }}"
        args: "{{ dynamo_perf_args }}"
        mode_args:
          # The KV router learns what each worker has cached from these events.
          kv: [--kv-events-config, '{"enable_kv_cache_events": true, "publisher": "zmq", "endpoint": "tcp://*:5557"}']
        frontend_resources: "{{ dynamo_perf_frontend_resources }}"
      image: "{{ dynamo_perf_image }}"
      env: "{{ dynamo_perf_env }}"
      resources: "{{ dynamo_perf_resources }}"
      routing_mode: "{{ dynamo_perf_routing_mode }}"
      service_suffix: -frontend
      other_pods: 1
      credentials:
        - name: HF_TOKEN
          value: "{{ dynamo_perf_hf_token }}"
          secret: "{{ dynamo_perf_hf_secret }}"
      operator:
        name: Dynamo operator
        group: nvidia.com
        plural: dynamographdeployments
        ready: status.state == 'successful' && status.observedGeneration == metadata.generation
        versions: "{{ __dynamo_perf_versions }}"
      download:
        key: "{{ dynamo_perf_model }}"
        command:
          - python3
          - -c
          - import sys, huggingface_hub; print(huggingface_hub.snapshot_download(sys.argv[1]))
          - "{{ dynamo_perf_model }}"
        path_variable: HF_HOME
  register: dynamo_perf_result
