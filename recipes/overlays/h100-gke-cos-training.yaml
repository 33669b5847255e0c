---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-gke-cos-training
spec:
  base: gke-cos-training
  criteria: {service: gke, accelerator: h100, os: cos, intent: training}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32"}
  validation:
    performance:
      checks: [nccl-all-reduce-bw]
      constraints:
        # Provisional: aicr's floor for two nodes, in GB/s.
        - {name: nccl-all-reduce-bw, value: ">= 300", provisional: true}
