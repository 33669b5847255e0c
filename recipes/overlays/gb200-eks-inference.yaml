---
# No NCCL checks: single-node serving never crosses the fabric. examples/overlays/ has an overlay that adds them.
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-eks-inference
spec:
  base: eks-inference
  criteria: {service: eks, accelerator: gb200, intent: inference}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32.4"}
