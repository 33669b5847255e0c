---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-oke-training
spec:
  base: oke-ol-training
  criteria: {service: oke, accelerator: gb200, os: ol, intent: training}
  constraints:
    - {name: K8s.server.version, value: ">= 1.34"}
  validation:
    performance:
      checks: [nccl-all-reduce-bw-nvls]
      constraints:
        # Provisional: aicr's floor for two nodes, in GB/s.
        - {name: nccl-all-reduce-bw-nvls, value: ">= 500", provisional: true}
