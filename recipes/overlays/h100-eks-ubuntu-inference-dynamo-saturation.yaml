---
# aicr's saturation load. It has no criteria, so only its name chooses it.
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-eks-ubuntu-inference-dynamo-saturation
spec:
  base: h100-eks-ubuntu-inference-dynamo
  validation:
    performance:
      constraints:
        - {name: inference-model, value: Qwen/Qwen3-8B}
        - {name: inference-concurrency-per-gpu, value: 256}
        # Provisional: aicr published 108,790 tokens/s and 688 ms for this load on 8 H100s.
        - {name: inference-throughput, value: ">= 50000", provisional: true}
        - {name: inference-ttft-p99, value: "<= 2000", provisional: true}
