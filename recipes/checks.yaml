---
# Each check's metrics and settings. A check's first metric is its headline.
# whole_node: the value grows with the GPUs in use, so its floor shrinks where other workloads hold some of the node's.
inference-perf:
  kind: inference
  metrics:
    inference-throughput: {unit: tokens/s, better: higher, whole_node: true}
    inference-throughput-per-gpu: {unit: tokens/s, better: higher}
    inference-ttft-p50: &latency {unit: ms, better: lower}
    inference-ttft-p99: *latency
    inference-itl-p50: *latency
    inference-itl-p99: *latency
    inference-latency-p50: *latency
    inference-latency-p99: *latency
    inference-error-rate: {unit: ratio, better: lower, default: "<= 0"}
    inference-goodput:
      unit: ratio
      better: higher
      needs_one_of: [inference-goodput-ttft, inference-goodput-itl, inference-goodput-latency]
  settings:
    inference-model: {type: text}
    inference-runtime: {type: text}
    inference-routing-mode: {type: text}
    inference-concurrency-per-gpu: {type: integer, min: 1, max: 65536}
    inference-input-tokens: {type: integer, min: 1, max: 2000000}
    inference-output-tokens: {type: integer, min: 1, max: 2000000}
    inference-requests: {type: integer, min: 1, max: 10000000}
    inference-warmup-requests: {type: integer, min: 0, max: 10000000}
    inference-seed: {type: integer, min: 0, max: 4294967295}
    inference-sweep: {type: integers, min: 1, max: 65536}
    inference-goodput-ttft: {type: milliseconds}
    inference-goodput-itl: {type: milliseconds}
    inference-goodput-latency: {type: milliseconds}

nccl-all-reduce-bw:
  kind: nccl
  role: perfgate.gpu.nccl_perf
  metrics:
    nccl-all-reduce-bw: &bandwidth {unit: GB/s, better: higher}
    nccl-all-reduce-bw-group: *bandwidth
  settings: &nccl_settings
    nccl-fabric: {type: text}
    nccl-nodes: {type: integer, min: 2, max: 65536}

nccl-all-reduce-bw-net:
  kind: nccl
  role: perfgate.gpu.nccl_perf
  metrics:
    nccl-all-reduce-bw-net: *bandwidth
    nccl-all-reduce-bw-net-group: *bandwidth
  settings: *nccl_settings

nccl-all-reduce-bw-nvls:
  kind: nccl
  role: perfgate.gpu.nccl_perf
  compute_domain: true
  metrics:
    nccl-all-reduce-bw-nvls: *bandwidth
    nccl-all-reduce-bw-nvls-group: *bandwidth
  settings: *nccl_settings
