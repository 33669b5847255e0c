---
# An enabled component selects the role that deploys the server. `gate_runtimes` adds to or overrides these.
dynamo:
  check: inference-perf
  component: dynamo-platform
  role: perfgate.gpu.dynamo_perf
  routing_modes: [dynamo-router, round-robin, random, kv, least-loaded, power-of-two]

nim:
  check: inference-perf
  component: k8s-nim-operator
  role: perfgate.gpu.nim_perf
  routing_modes: []
