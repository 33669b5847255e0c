---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: aks
spec:
  criteria: {service: aks}
  constraints:
    - {name: K8s.server.version, value: ">= 1.30"}
