---
# For sites that serve one model across several GB200 nodes. With this folder in gate_recipe_paths,
# gb200-eks-inference and every recipe built on it also test both fabrics.
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-eks-inference-multinode
spec:
  base: gb200-eks-inference
  criteria: {service: eks, accelerator: gb200, intent: inference}
  validation:
    performance:
      checks: [nccl-all-reduce-bw-net, nccl-all-reduce-bw-nvls]
      constraints:
        # Provisional: aicr's floors for two nodes, in GB/s.
        - {name: nccl-all-reduce-bw-net, value: ">= 40", provisional: true}
        - {name: nccl-all-reduce-bw-nvls, value: ">= 500", provisional: true}
