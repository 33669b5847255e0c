---
nccl_perf_check: "{{ gate_step.check | default('nccl-all-reduce-bw') }}"
nccl_perf_fabric: "{{ gate_step.fabric | default('') }}"
nccl_perf_nodes: 0
nccl_perf_image: ""
nccl_perf_preflight_image: docker.io/library/busybox:1.37
nccl_perf_env: {}
nccl_perf_rdma_resources: {}
nccl_perf_resources: {}
nccl_perf_launcher_resources:
  requests: {cpu: 100m, memory: 128Mi}
nccl_perf_max_size: 16G
