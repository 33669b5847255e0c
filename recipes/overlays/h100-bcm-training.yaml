---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-bcm-training
spec:
  base: bcm-training
  criteria: {service: bcm, accelerator: h100, intent: training}
  validation:
    performance:
      checks: [nccl-all-reduce-bw]
      constraints:
        - {name: nccl-fabric, value: generic}
        # Provisional: nothing is published, since the network differs by site. A smoke test for two nodes, in GB/s.
        - {name: nccl-all-reduce-bw, value: ">= 40", provisional: true}
