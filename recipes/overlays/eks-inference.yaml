---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: eks-inference
spec:
  base: eks
  criteria: {service: eks, intent: inference}
  constraints:
    - {name: K8s.server.version, value: ">= 1.30"}
