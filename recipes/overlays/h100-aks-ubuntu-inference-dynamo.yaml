---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-aks-ubuntu-inference-dynamo
spec:
  base: h100-aks-ubuntu-inference
  criteria: {service: aks, accelerator: h100, os: ubuntu, intent: inference, platform: dynamo}
  constraints:
    - {name: K8s.server.version, value: ">= 1.34"}
  componentRefs:
    - name: dynamo-platform
  validation:
    performance:
      checks: [inference-perf]
      constraints:
        - {name: inference-model, value: Qwen/Qwen3-0.6B}
        - {name: inference-concurrency-per-gpu, value: 16}
        - {name: inference-input-tokens, value: 128}
        - {name: inference-output-tokens, value: 128}
        # Provisional: aicr published 38,367 tokens/s and 128 ms for this load on 8 H100s.
        - {name: inference-throughput, value: ">= 5000", provisional: true}
        - {name: inference-ttft-p99, value: "<= 200", provisional: true}
