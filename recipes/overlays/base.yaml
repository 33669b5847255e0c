---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: base
spec:
  constraints:
    - {name: K8s.server.version, value: ">= 1.25"}
