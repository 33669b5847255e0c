---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: eks-training
spec:
  base: eks
  criteria: {service: eks, intent: training}
  constraints:
    - {name: K8s.server.version, value: ">= 1.30"}
