---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-eks-ubuntu-inference-nim
spec:
  base: h100-eks-ubuntu-inference
  criteria: {service: eks, accelerator: h100, os: ubuntu, intent: inference, platform: nim}
  constraints:
    - {name: K8s.server.version, value: ">= 1.34"}
  componentRefs:
    - name: k8s-nim-operator
  validation:
    performance:
      checks: [inference-perf]
      constraints:
        - {name: inference-concurrency-per-gpu, value: 16}
        - {name: inference-input-tokens, value: 128}
        - {name: inference-output-tokens, value: 128}
        # Provisional: no figures are published for NIM, so these are smoke-test limits.
        - {name: inference-throughput, value: ">= 1000", provisional: true}
        - {name: inference-ttft-p99, value: "<= 1000", provisional: true}
