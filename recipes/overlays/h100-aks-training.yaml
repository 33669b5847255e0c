---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-aks-training
spec:
  base: aks-training
  criteria: {service: aks, accelerator: h100, intent: training}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32.4"}
  validation:
    performance:
      checks: [nccl-all-reduce-bw]
      constraints:
        # Provisional: aicr's floor for two nodes, in GB/s.
        - {name: nccl-all-reduce-bw, value: ">= 150", provisional: true}
