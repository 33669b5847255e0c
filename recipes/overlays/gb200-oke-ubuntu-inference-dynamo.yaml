---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-oke-ubuntu-inference-dynamo
spec:
  base: gb200-oke-ubuntu-inference
  criteria: {service: oke, accelerator: gb200, os: ubuntu, intent: inference, platform: dynamo}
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
        # Provisional: borrowed from the H100 recipes.
        - {name: inference-throughput, value: ">= 5000", provisional: true}
        - {name: inference-ttft-p99, value: "<= 200", provisional: true}
