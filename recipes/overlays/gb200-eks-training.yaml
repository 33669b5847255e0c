---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-eks-training
spec:
  base: eks-training
  criteria: {service: eks, accelerator: gb200, intent: training}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32.4"}
  validation:
    performance:
      checks: [nccl-all-reduce-bw-net, nccl-all-reduce-bw-nvls]
      constraints:
        # Provisional: aicr's floors for two nodes, in GB/s.
        - {name: nccl-all-reduce-bw-net, value: ">= 40", provisional: true}
        - {name: nccl-all-reduce-bw-nvls, value: ">= 500", provisional: true}
