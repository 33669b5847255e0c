---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-eks-inference
spec:
  base: eks-inference
  criteria: {service: eks, accelerator: h100, intent: inference}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32.4"}
